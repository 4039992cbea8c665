"""Turn labelled network traffic into small detection rules, proved equal to a decision tree."""
