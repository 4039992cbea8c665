"""Rows as the learner takes them: held out, ranked, binned and cut into folds."""
