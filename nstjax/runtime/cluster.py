"""Joins the processes of a run on several hosts."""

import jax

from nstjax.errors import InputError

_DETECTION = {"slurm": "slurm", "auto": None}
_LOOPBACK = ("127.", "localhost:", "[::1]:")


def join_cluster(coordinator: str | None, processes: int | None, rank: int | None) -> None:
    """Call before any other use of JAX. The coordinators "slurm" and "auto" ask the cluster."""
    if coordinator is None or coordinator in _DETECTION:
        if processes is not None or rank is not None:
            raise InputError("--processes and --rank: need --coordinator HOST:PORT")
        if coordinator is None:
            return
    elif processes is None or rank is None or not 0 <= rank < processes:
        raise InputError("--coordinator: needs --processes N, and a --rank from 0 to N - 1")
    elif not coordinator.rpartition(":")[2].isdigit():
        raise InputError(f"--coordinator: should be HOST:PORT, slurm or auto, not {coordinator!r}")
    try:
        if coordinator in _DETECTION:
            jax.distributed.initialize(cluster_detection_method=_DETECTION[coordinator])
        else:
            jax.distributed.initialize(
                coordinator,
                processes,
                rank,
                cluster_detection_method="deactivate",
                # JAX would listen on every interface, with no authentication.
                coordinator_bind_address=coordinator if coordinator.startswith(_LOOPBACK) else None,
            )
    except (RuntimeError, ValueError) as error:
        raise InputError(f"--coordinator {coordinator}: {str(error).splitlines()[0]}") from error
