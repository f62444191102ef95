from .backtesting import backtest as backtest
from .betting import edges as edges
from .checkpoints import checkpoint as checkpoint
from .executors import run_jobs as run_jobs
from .outlook import Outlook as Outlook
from .refits.folder import refit as refit
