"""Finding the program that was installed with the package."""

from pathlib import Path


def program_path() -> Path:
    """The program `spirula` of this installation, whether or not its folder is on `PATH`."""
    # Importing this takes longer than importing all the rest.
    from importlib import metadata

    for distribution in metadata.distributions(name="spirula"):
        for file in distribution.files or ():
            if file.name not in ("spirula", "spirula.exe"):
                continue
            # `pip install --target` records a path that holds only before it moves the files.
            for place in (file, Path("bin", file.name)):
                if (path := Path(str(distribution.locate_file(place)))).is_file():
                    return path.resolve()
    raise FileNotFoundError("the program spirula is missing; reinstall the package")
