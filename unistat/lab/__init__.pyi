from .claims import claim as claim
from .exhibits import figure as figure
from .exhibits import record as record
from .exhibits import table as table
