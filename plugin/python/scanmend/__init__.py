"""Restores 3D scans with learned sparse dictionaries.

smooth = scanmend.denoise(vertices, faces)
vertices, faces = scanmend.fill(vertices, faces)
scanmend.denoise_file("scan.ply", "scan.clean.ply")
"""

from ._batch import BatchResult as BatchResult
from ._batch import batch as batch
from ._description import Operation as Operation
from ._description import Parameter as Parameter
from ._description import describe as describe
from ._description import operations as operations
from ._displacement import Displacement as Displacement
from ._displacement import analyse as analyse
from ._errors import ArgumentError as ArgumentError
from ._errors import CancelledError as CancelledError
from ._errors import Error as Error
from ._errors import FileError as FileError
from ._errors import InputError as InputError
from ._faces import Polygons as Polygons
from ._inspection import Comparison as Comparison
from ._inspection import Fault as Fault
from ._inspection import Info as Info
from ._inspection import compare as compare
from ._inspection import compare_depth as compare_depth
from ._inspection import info as info
from ._inspection import info_depth as info_depth
from ._job import Job as Job
from ._job import Report as Report
from ._kept import KeptAnalysis as KeptAnalysis
from ._learning import atlas as atlas
from ._operations import *  # noqa: F403
from ._operations import __version__ as __version__
from ._painting import Painting as Painting
from ._painting import paint as paint
from ._result import Result as Result
from ._result import depth_to_mesh as depth_to_mesh
from ._result import run as run
