"""The share of reST inline markup in a translated PO file's sources that its translations keep exactly.

python -m tools.markup_survival filled.po ...
"""

import re
import sys
from collections import Counter

from translate.storage import po

# Written apart from the product's own patterns, so that it can show what those miss.
MARKUP = re.compile(r"(?::[\w:]+:)?(?:``.+?``|`[^`]+`)_{0,2}")


def main() -> None:
    kept = total = 0
    for path in sys.argv[1:]:
        for unit in po.pofile.parsefile(path).units:
            if not unit.isheader() and not unit.isobsolete():
                spans = Counter(MARKUP.findall(str(unit.source)))
                total += spans.total()
                kept += sum(min(count, str(unit.target).count(span)) for span, count in spans.items())
    print(f"{kept} of {total} spans survive ({kept / total:.1%})")


if __name__ == "__main__":
    main()
