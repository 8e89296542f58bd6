class Refused(Exception):
    status = "422 Unprocessable Entity"


class NotFound(Refused):
    status = "404 Not Found"


class WrongStatus(Refused):
    status = "409 Conflict"
