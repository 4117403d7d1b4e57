"""The grammar of printf's directives and their kin. Both `re` and RE2 read it, and it captures no group."""

NUMBERED = r"\d+\$"  # %1$s
NAMED = r"\([^()]+\)|<\w+>"  # Python's %(name)s, Ruby's %<name>s
ARGUMENT = rf"(?:{NUMBERED}|{NAMED})?"

_AMOUNT = rf"(?:\d+|\*(?:{NUMBERED})?)"
SIZE = rf"{_AMOUNT}?(?:\.{_AMOUNT})?(?:hh|ll|[hlLqjzt])?"  # width, precision and length
# No space among the flags: the "% o" of "50% off" is prose.
CONVERSION = rf"[-+#0]*{SIZE}[A-Za-z@]"

APPLE = rf"%(?:{NUMBERED})?#@\w+@|%(?:{NUMBERED})?arg\b"  # %#@files@, %1$#@files@, %arg
BOOST = r"%\|[^|\s]+\|"  # %|2$5d|
PHP_PADDED = rf"%(?:{NUMBERED})?[-+]?'[^\sA-Za-z]-?\d+(?:\.\d+)?[a-zA-Z]"  # %2$'*10s
QT = r"%L\d\d?|%\d\d?\b"  # %L1, %1

# Any directive, in text of which nothing says that it is a format string. Longer forms come first.
DIRECTIVE = rf"%%|{APPLE}|{PHP_PADDED}|%L\d\d?|%{ARGUMENT}{CONVERSION}|{BOOST}|{QT}"
# These take their arguments in turn, so swapping two would swap the values.
SEQUENTIAL = rf"%{CONVERSION}"
# In a string that is known to be a format, every % begins a directive, even a broken one.
_MACRO = rf"%(?:{NUMBERED})?[-+#0' ]*{SIZE}<PRI\w+>"  # gettext's %<PRIu64>
DECLARED = rf"%%|{APPLE}|{_MACRO}|%{ARGUMENT}[-+#0' ]*{SIZE}[A-Za-z@]|%"
