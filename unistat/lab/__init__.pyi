from .claims import claim as claim
from .exhibits import figure as figure
from .exhibits import record as record
from .exhibits import table as table
from .notebooks import copy_notebooks as copy_notebooks
from .reading.table import read_table as read_table
from .reproduction import reproduce as reproduce
from .sweeps import sweep as sweep
