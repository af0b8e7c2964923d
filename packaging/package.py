"""Makes the Debian package or the relocatable tarball from a finished build."""
import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

PRIVATE_LIBRARIES = "lib/jobcard/bundled"
# conda-forge's names of what is compiled in, and so is no file of ours.
COMPILED_IN = {"cli11", "fmt", "libgcc", "libstdcxx", "nlohmann_json", "tomlplusplus", "xxhash", "zlib", "zstd"}
DEBIAN_COMPILED_IN = ["libcli11-dev", "libfmt-dev", "libjs-dygraphs", "libtomlplusplus-dev", "libxxhash-dev",
                      "libzstd-dev", "nlohmann-json3-dev", "zlib1g-dev"]


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    # The loader's choice of libraries must be that of the build, not of the caller's shell.
    env = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8", cwd=cwd, env=env).stdout


def is_binary(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def binaries_in(folder: Path) -> list[Path]:
    return sorted(filter(is_binary, folder.rglob("*")))


def foreign_libraries(binary: Path) -> dict[str, Path]:
    """What it loads that is not the system's, by name. What the system's libraries load is their affair."""
    places = {name: Path(path) for name, path in re.findall(r"(\S+) => (/.*) \(0x", output_of("ldd", binary))}
    found: dict[str, Path] = {}
    waiting = [binary]
    while waiting:
        for name in output_of("patchelf", "--print-needed", waiting.pop()).split():
            if name in places and name not in found and not str(places[name]).startswith(("/lib", "/usr/lib")):
                found[name] = places[name].resolve()
                waiting.append(found[name])
    return found


def install(build: Path, prefix: Path) -> set[Path]:
    """Installs with copies of the foreign libraries, and returns their originals."""
    output_of("cmake", "--install", build, "--prefix", prefix, "--strip")
    folder, originals = prefix / PRIVATE_LIBRARIES, set[Path]()
    folder.mkdir()
    for binary in binaries_in(prefix):
        libraries = foreign_libraries(build / binary.relative_to(prefix))
        output_of("patchelf", "--remove-rpath", binary)
        if libraries:
            # An RPATH, unlike a RUNPATH, comes before a job's LD_LIBRARY_PATH.
            output_of("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/{os.path.relpath(folder, binary.parent)}",
                      binary)
        for name, original in libraries.items():
            if not (folder / name).exists():
                output_of("strip", "--strip-debug", "-o", folder / name, original)
            originals.add(original)
    return originals


def version_of(prefix: Path) -> str:
    return output_of(prefix / "bin/jobcard", "--version").split()[1]


def make_debian_package(build: Path, scratch: Path, destination: Path) -> Path:
    root = scratch / "debian/jobcard"
    prefix = root / "usr"
    install(build, prefix)
    documents = prefix / "share/doc/jobcard"
    (documents / "licences").mkdir()
    for name in DEBIAN_COMPILED_IN:
        shutil.copy(f"/usr/share/doc/{name}/copyright", documents / "licences" / name)
    (documents / "LICENSE").rename(documents / "copyright")
    output_of("gzip", "-9n", prefix / "share/man/man1/jobcard.1")

    (scratch / "debian/control").touch()
    (root / "DEBIAN").mkdir()
    depends = output_of("dpkg-shlibdeps", "-O", "--warnings=0", "--ignore-missing-info", "-xlibstdc++6", "-xlibgcc-s1",
                        *binaries_in(prefix), cwd=scratch).strip().removeprefix("shlibs:Depends=")
    version, architecture = version_of(prefix), output_of("dpkg", "--print-architecture").strip()
    size_kib = output_of("du", "-sk", prefix).split()[0]
    (root / "DEBIAN/control").write_text(f"""\
Package: jobcard
Version: {version}
Architecture: {architecture}
Maintainer: The jobcard authors
Section: science
Priority: optional
Installed-Size: {size_kib}
Depends: {depends}
Recommends: fonts-dejavu-core
Suggests: slurm-client
Description: tells whether a cluster job used what it asked for
 It records CPUs, memory, I/O, threads, MPI, GPUs and energy from outside
 the job, and says why it was slow or wasteful and what to change.
""")
    package = destination / f"jobcard_{version}_{architecture}.deb"
    output_of("dpkg-deb", "--root-owner-group", "--build", root, package)
    return package


def forget_folder(binary: Path, folder: Path) -> None:
    """conda writes its folder into its libraries' paths. Without it they are the system's, as /etc/fonts."""
    name = os.fsencode(folder)
    binary.write_bytes(re.sub(re.escape(name) + rb"[^\0]*", lambda text: text[0].replace(name, b"").ljust(
        len(text[0]), b"\0"), binary.read_bytes()))


def copy_conda_licences(tools: Path, bundled: set[Path], folder: Path) -> None:
    folder.mkdir()
    sources = []
    for record in sorted((tools / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if package["name"] in COMPILED_IN or bundled & {tools / name for name in package["files"]}:
            sources.append(f"{package['name']} {package['version']} {package['build']}: {package['license']}\n")
            if (texts := Path(package["extracted_package_dir"], "info/licenses")).exists():
                shutil.copytree(texts, folder / package["name"])
    (folder / "conda-forge-packages.txt").write_text("".join(sources))
    shutil.copy(tools / "npm/node_modules/dygraphs/LICENSE.txt", folder / "dygraphs")


def make_tarball(build: Path, scratch: Path, destination: Path) -> Path:
    """`build` is the folder of build-with-conda."""
    prefix, tools = scratch / "jobcard", build / "conda"
    bundled = install(build / "jobcard", prefix)
    for binary in binaries_in(prefix):
        forget_folder(binary, tools)
    copy_conda_licences(tools, bundled, prefix / "share/doc/jobcard/licences")
    name = f"jobcard-{version_of(prefix)}"
    prefix.rename(scratch / name)
    tarball = destination / f"{name}-linux-{platform.machine()}.tar.gz"
    output_of("tar", "--create", "--gzip", "--owner=0", "--group=0", "--file", tarball, name, cwd=scratch)
    return tarball


def main() -> None:
    makers = {"deb": make_debian_package, "tarball": make_tarball}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=makers)
    parser.add_argument("build", type=Path)
    parser.add_argument("destination", type=Path)
    arguments = parser.parse_args()
    os.umask(0o022)
    with tempfile.TemporaryDirectory() as scratch:
        print(makers[arguments.kind](arguments.build.resolve(), Path(scratch), arguments.destination.resolve()))


if __name__ == "__main__":
    main()
