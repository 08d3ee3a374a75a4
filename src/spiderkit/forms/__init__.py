"""Reach the pages behind search forms, and fill in any form as a browser would."""

from spiderkit.forms._fields import Field, Option
from spiderkit.forms._model import Form
from spiderkit.forms._parser import FormParser
from spiderkit.forms._reading import find_forms
from spiderkit.forms._search import FormStats

__all__ = ["Field", "Form", "FormParser", "FormStats", "Option", "find_forms"]
