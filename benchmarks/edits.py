"""Saves one customer's edit as the admin's form does. `rename N` and `move N` edit the Nth active customer."""

import sys

import django

django.setup()

from directories import edits
from directories.history import Author
from directories.models import Customer, Locality

AUTHOR = Author("benchmark", "form")


def rename(customer: Customer) -> None:
    customer.name += " & Sons"
    edits.save(customer, AUTHOR)


def move(customer: Customer, city: Locality) -> None:
    branch = customer.branches.get()
    branch.city, branch.state, branch.zip = city.name, city.state, ""
    branch.latitude, branch.longitude = city.latitude, city.longitude
    edits.save(branch, AUTHOR)


def main(edit: str, number: int) -> None:
    customer = Customer.objects.filter(status=Customer.Status.ACTIVE).order_by("key")[number]
    if edit == "rename":
        rename(customer)
    else:  # To one of the largest cities, where it meets the most competitors.
        move(customer, Locality.objects.order_by("-population", "key")[number])


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
