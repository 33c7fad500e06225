"""The template language: text is read, compiled once, bound to a stack's values, and evaluated. It does no I/O."""

from stoker.engine.language.blueprint import Blueprint, bind
from stoker.engine.language.environments import merge_environments, parse_environment
from stoker.engine.language.faults import scrub
from stoker.engine.language.goals import make_goal
from stoker.engine.language.reading import parse_template
from stoker.engine.language.scope import UNBUILT, Peers
from stoker.engine.language.site import read_site
from stoker.engine.language.views import shown_environment, template_functions, template_versions

__all__ = [
    "UNBUILT",
    "Blueprint",
    "Peers",
    "bind",
    "make_goal",
    "merge_environments",
    "parse_environment",
    "parse_template",
    "read_site",
    "scrub",
    "shown_environment",
    "template_functions",
    "template_versions",
]
