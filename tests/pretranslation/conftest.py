from tests.documents import fill as fill
from tests.documents import write as write
