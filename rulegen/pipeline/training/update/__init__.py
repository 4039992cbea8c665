"""`train --update`: from an old policy and new rows to the least changed policy."""
