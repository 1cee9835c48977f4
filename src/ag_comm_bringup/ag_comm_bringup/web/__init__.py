"""One page, which is both the report and the live console.

Python works out what the page says, as plain data. The modules in `page/` draw it.
"""

from typing import TypeAlias

Content: TypeAlias = dict[str, object]  # goes to the page as JSON
