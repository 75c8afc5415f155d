from mutweb.review.headline import Counts as Counts
from mutweb.review.headline import headline as headline
