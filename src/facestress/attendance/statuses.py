"""What can be said of a person in a lecture, and of a face."""

PRESENT, REVIEW, NOT_SEEN, NOT_ENROLLED = "present", "review", "not_seen", "not_enrolled"
ABSENT, EXCUSED = "absent", "excused"  # only a reviewer says these
STATUSES = (PRESENT, ABSENT, EXCUSED, NOT_SEEN, REVIEW, NOT_ENROLLED)
UNKNOWN = "unknown"  # of a face that is taken for nobody

BY_FACESTRESS, BY_REVIEWER = "facestress", "reviewer"  # in the column `decided_by`
