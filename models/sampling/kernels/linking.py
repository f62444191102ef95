"""One piece of machine code for each kernel that Python calls, with all its callees inside.

Left to itself, numba optimises and emits each callee, and then again inside each caller, which is
half of the wait for a first fit. It also calls whichever copy of a callee was loaded first. Copies
sum in different orders, so a seed would give other draws just after compiling than from the cache.
"""

from typing import Any, ClassVar

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """The passes over the whole kernel include these."""
        module.data_layout = self._codegen._data_layout


class _SealedLibrary(_Library):
    """A kernel's machine code, which calls only its own copies of other kernels."""

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr" and "sportsbayes" in function.name:
                # Renamed too, or code outside the seal could be linked to this private copy.
                function.linkage, function.name = "internal", f"{function.name}.sealed"
        super()._optimize_final_module()


class _CalleeLibrary(_Library):
    """LLVM's code for a kernel, which is only ever copied into its callers."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return _NeverLoaded(self._codegen)


class _NeverLoaded:
    """A code generator, less the step that writes into loaded machine code."""

    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def set_env(self, name: str, environment: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)


class SealingCompiler(Compiler):
    """Compiles a kernel for Python to call."""

    library: ClassVar[type[JITCodeLibrary]] = _SealedLibrary

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = self.library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()


class CalleeCompiler(SealingCompiler):
    """Compiles a kernel for other kernels to call."""

    library = _CalleeLibrary
