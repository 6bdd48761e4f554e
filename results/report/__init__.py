"""The monthly report that shows a customer what its pages and listings achieved."""
