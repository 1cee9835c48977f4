"""Finding the site that a scenario names. A process holds each one once."""

import hashlib
from collections import OrderedDict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from pydantic import Field, model_validator

from ag_comm_sim.settings import Settings, Tree
from ag_comm_sim.site.site_file import read_site_bytes, site_bytes, site_from_bytes
from ag_comm_sim.site.surface import LAYERS, Site
from ag_comm_sim.site.towns import StyleName, make_town
from ag_comm_sim.support.errors import InputError

_MOST_HELD = 4


class SiteSource(Settings):
    """A scenario's `site`: a file, or a made-up town."""

    file: str | None = None
    sha256: str | None = Field(None, pattern="^[0-9a-f]{64}$")  # the file's; loading fills it in
    style: StyleName | None = None
    seed: int = Field(0, ge=0, lt=2**63)

    @model_validator(mode="before")
    @classmethod
    def _a_name_is_a_file(cls, data: Tree) -> Tree:
        return {"file": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _one_or_the_other(self) -> "SiteSource":
        if (self.file is None) == (self.style is None) or (self.file and self.seed):
            raise ValueError("give a file from `ag-comm site`, or else a style and a seed")
        return self

    @property
    def identity(self) -> str:
        """The same on every computer that has this site, wherever its file lies."""
        return f"{self.style} {self.seed}" if self.style else self.sha256 or str(self.file)


@dataclass
class _Held:
    site: Site
    content: bytes | None = None  # its file's; a town gets one when it is first stored


_held: OrderedDict[tuple[str, float | None], _Held] = OrderedDict()
_carried: dict[str, bytes] = {}  # site files that came with something stored, by their checksums


def find_site(source: SiteSource, size_m: float) -> Site:
    """The site of a scenario whose field is `size_m` wide."""
    return _hold(source, size_m).site


def site_content(source: SiteSource, size_m: float) -> bytes:
    """The site as a file, for a bag, a folder or a study to carry."""
    held = _hold(source, size_m)
    held.content = held.content or site_bytes(held.site)
    return held.content


def carry_site(source: SiteSource, size_m: float, content: bytes, copy: Path) -> SiteSource:
    """A source for the site that was stored as `content`, in the file or the bag `copy`.

    It is `source` itself while that still gives the same site. Once the file is gone or the
    generator makes another town, it names the copy.
    """
    sha256 = hashlib.sha256(content).hexdigest()
    if source.sha256 not in (None, sha256):
        raise InputError(f"{copy}: damaged; its site is not the one that its scenario names")
    _carried[sha256] = content
    carried = SiteSource(file=str(copy.absolute()), sha256=sha256)
    site = find_site(carried, size_m)
    if site.size_m < size_m:
        raise InputError(f"{copy}: damaged; its site is smaller than its scenario's field")
    if source.file:
        return source if _file_has(Path(source.file), sha256) else carried
    return source if _are_alike(site, find_site(source, size_m)) else carried


def read_site_from(path: Path, source: SiteSource, size_m: float) -> None:
    """Have this process take the site of `source` from a copy. Making a large town takes far longer."""
    key = _key(source, size_m)
    if key not in _held:
        copy = _open(SiteSource(file=str(path), sha256=source.sha256), size_m)
        if copy.site.size_m < size_m:
            raise InputError(f"{path}: is smaller than the scenario's field")
        _held[key] = copy


def with_checksum(source: SiteSource, folder: Path) -> SiteSource:
    """A source that names its file from anywhere, and will notice if that changes."""
    if source.file is None:
        return source
    path = (folder / Path(source.file).expanduser()).absolute()
    return SiteSource(file=str(path), sha256=source.sha256 or _checksum(path))


def _checksum(path: Path) -> str:
    if not path.exists():
        raise InputError(
            f"{path}: no such site file; copy it to this computer, or make it with `ag-comm site`"
        )
    status = path.stat()
    return _checksum_of_version(path, (status.st_ino, status.st_ctime_ns, status.st_size))


@lru_cache(maxsize=16)
def _checksum_of_version(path: Path, _version: tuple[int, ...]) -> str:
    return hashlib.sha256(read_site_bytes(path)).hexdigest()


def _file_has(path: Path, sha256: str) -> bool:
    try:
        return path.is_file() and _checksum(path) == sha256
    except (InputError, OSError):  # it is a path of another computer, and may be anything here
        return False


def _are_alike(one: Site, other: Site) -> bool:
    return all(np.array_equal(getattr(one, name), getattr(other, name)) for name in LAYERS)


def _key(source: SiteSource, size_m: float) -> tuple[str, float | None]:
    return source.identity, size_m if source.style else None


def _hold(source: SiteSource, size_m: float) -> _Held:
    key = _key(source, size_m)
    if key not in _held:
        _held[key] = _open(source, size_m)
        if len(_held) > _MOST_HELD:
            _held.popitem(last=False)
    _held.move_to_end(key)
    return _held[key]


def _open(source: SiteSource, size_m: float) -> _Held:
    if source.style:
        return _Held(make_town(source.style, source.seed, size_m))
    content = _carried.get(source.identity) or _unchanged_file(source)
    return _Held(site_from_bytes(content, str(source.file)), content)


def _unchanged_file(source: SiteSource) -> bytes:
    path = Path(source.file or "")
    found = _checksum(path)
    if source.sha256 not in (None, found):
        raise InputError(
            f"{path}: has changed since this scenario was loaded; "
            "put the earlier file back, or name it again with --set site=FILE"
        )
    return read_site_bytes(path)
