"""What we declare of NVML and Level Zero, against the vendors' own headers.

Name the folders that hold nvml.h (conda-forge's cuda-nvml-dev) and level_zero/zes_api.h (Debian's libze-dev) in
CPLUS_INCLUDE_PATH, unless the compiler finds them anyway.
"""
import re
import subprocess
from pathlib import Path

import pytest

SOURCES = Path(__file__).resolve().parents[2] / "src"

# Two functions are alike if their arguments are, in size and in the size of what they point to.
PRELUDE = """
#include <climits>
#include <cstddef>
#include <type_traits>
template <class T> constexpr std::size_t size_of() {
  if constexpr (requires { sizeof(T); }) return sizeof(T);
  return 0;
}
template <class A, class B> constexpr bool alike() {
  using P = std::remove_pointer_t<A>;
  using Q = std::remove_pointer_t<B>;
  if constexpr (std::is_pointer_v<A> != std::is_pointer_v<B>) return false;
  else if constexpr (std::is_void_v<P>) return size_of<Q>() == 0;
  else if constexpr (std::is_pointer_v<A>) return alike<P, Q>();
  else if constexpr (std::is_class_v<A>) return std::is_same_v<typename Theirs<A>::type, B>;
  else return sizeof(A) == sizeof(B) && std::is_floating_point_v<A> == std::is_floating_point_v<B>;
}
template <class R, class... A, class S, class... B> constexpr bool alike(R (*)(A...), S (*)(B...)) {
  return sizeof(R) == sizeof(S) && (alike<A, B>() && ...);
}
"""


def compile_text(text):
    return subprocess.run(["c++", "-std=c++20", "-fsyntax-only", "-w", "-I", SOURCES, "-x", "c++", "-"], input=text,
                          capture_output=True, encoding="utf-8")


def struct_claims(ours, theirs, body):
    yield f"alignof({ours}) == alignof({theirs})"
    yield f"sizeof({ours}) {'>=' if 'or longer' in body else '=='} sizeof({theirs})"
    for line in body.strip().splitlines():
        if " unused{}" in line:
            continue
        member, original, longer = re.search(r"(\w+)(?:\{\}| = \w+)?; +// ([\w.]+)( or longer)?$", line).groups()
        yield f"offsetof({ours}, {member}) == offsetof({theirs}, {original})"
        yield f"sizeof({ours}{{}}.{member}) {'>=' if longer else '=='} sizeof({theirs}{{}}.{original})"


@pytest.mark.parametrize("ours, namespace, theirs, hint, newer", [
    ("nvml_abi.hpp", "nvml", "nvml.h", "conda-forge's cuda-nvml-dev", {}),
    # Debian 12's header is older than these three, which take the same arguments as their forerunners.
    ("sysman_abi.hpp", "zes", "level_zero/zes_api.h", "Debian's libze-dev",
     {"zesInit": "zeInit", "zesDriverGet": "zeDriverGet", "zesDeviceGet": "zeDeviceGet"})])
def test_declarations_match_the_header(ours, namespace, theirs, hint, newer):
    include = f"#define NVML_NO_UNVERSIONED_FUNC_DEFS\n#include <{theirs}>\n"
    if compile_text(include).returncode != 0:
        pytest.skip(f"no {theirs}: get {hint} and name its folder in CPLUS_INCLUDE_PATH")
    text = (SOURCES / "sources/gpus" / ours).read_text()
    constants = re.findall(r"^constexpr unsigned (\w+) = \w+; +// (\w+)$", text, re.M)
    structs = re.findall(r"^struct (\w+) \{ +// (\w+)\n(.*?)^\};", text, re.M | re.S)
    calls = [(group, member, name) for group, body in re.findall(r"^struct (\w*Calls) \{(.*?)^\};", text, re.M | re.S)
             for member, names in re.findall(r"(\w+)\{(.*?)\}", body, re.S) for name in re.findall(r'"(\w+)"', names)]
    assert len(constants) == len(re.findall("^constexpr", text, re.M))
    assert len(structs) == len(re.findall(r"^struct (?!Library|\w*Calls)", text, re.M))
    assert len(calls) == len(re.findall(r'"(?:nvml|ze)\w+"', text))

    claims = [f"our::{name} == {original}" for name, original in constants]
    for name, original, body in structs:
        claims += struct_claims(f"our::{name}", original, body)
    for group, member, name in calls:
        if name in newer and compile_text(f"{include}using T = decltype({name});").returncode != 0:
            name = newer[name]
        claims.append(f"alike(static_cast<decltype(our::{group}::{member})::Function*>(nullptr), &{name})")
    result = compile_text(
        f'{include}#include "sources/gpus/{ours}"\nnamespace our = jobcard::{namespace};\n'
        + "template <class> struct Theirs;\n"
        + "".join(f"template <> struct Theirs<our::{name}> {{ using type = {other}; }};\n"
                  for name, other, _ in structs)
        + PRELUDE + "".join(f'static_assert({claim}, "{claim}");\n' for claim in claims))
    assert result.returncode == 0, result.stderr
