"""What the lab's report and a fit's have in common: the page, its figures' style, and its two languages."""
