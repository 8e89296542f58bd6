"""Shifts, leave and timesheets for Alder Street Clinic."""


class Refused(Exception):
    """The command breaks one of the clinic's rules. The message is shown to the user."""
