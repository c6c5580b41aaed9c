"""The studio's and the studies' servers and pages."""
