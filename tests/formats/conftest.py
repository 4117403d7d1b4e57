from tests.documents import write as write
