"""What it takes to put a site's pages at their public address, beside the website that is there already."""
