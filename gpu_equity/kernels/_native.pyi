def run(
    entry: int,
    arguments: tuple[object, ...],
    units: int,
    shared_bytes: int,
    scratch_bytes: int,
    brief: bool,
    /,
) -> None: ...
def variants() -> list[str]: ...
