from .executors import run_jobs as run_jobs
