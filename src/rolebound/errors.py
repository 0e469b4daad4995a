"""What the library raises. A model's mistakes are never among these: they get a refusal."""


class RoleboundError(Exception):
    """The base of every error that the library raises."""


class RoleError(RoleboundError):
    """A role's definition is wrong, or is not the one that a run began under."""


class BriefError(RoleboundError):
    """A brief, or a file that it is read from, cannot be used."""


class RunError(RoleboundError):
    """A run cannot be started or resumed as asked."""


class WorkspaceError(RoleboundError):
    """The workspace cannot be read or changed as asked."""


class ExecutorError(RoleboundError):
    """A command could not be run. One that ran and failed is an `Outcome`, not an error."""


class StoreError(RoleboundError):
    """The store failed, or holds a journal that is damaged or too new."""


class ConflictError(StoreError):
    """Another writer appended to the journal first."""


class HandoffError(RoleboundError):
    """The handoff folder cannot be written."""
