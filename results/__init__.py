"""What the links achieved: views, crawls, taps, enquiries and arrivals, by page and day."""
