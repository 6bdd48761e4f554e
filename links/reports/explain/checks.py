"""Each rule's result for a page or a link, in words, with its remedies.

The results come from the planner's own `Network`; this module only finds the cause and words it. The rules that
depend on where a customer's branches are have a module of their own, `places`.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from directories import models
from directories.holds import held_customers
from links.arrays import Ints
from links.graph import ids
from links.plan import between
from links.plan.network import carries
from links.reports.branches import public_words
from links.reports.editions import CatalogueView
from links.reports.explain import opt_outs, remedies
from links.reports.explain.places import Places
from links.reports.explain.remedies import EVERY_SITE, IMPORT_THE_WHOLE_LIST, Remedy
from links.reports.explain.verdicts import Check, counted, failed

NEEDS_A_CUSTOMER = Remedy(
    "Have the directory list a customer there",
    "Any one customer gives it the page. Ask about that customer and this directory to see what stops it.",
)
CODE_REFUSES = "One of the network’s own rules does not allow this link."


class Examiner:
    """Checks the rules one at a time against one catalogue: today's, or the published build's.

    Arguments are row ids. With `is_today`, it also looks up in the database the dates, statuses and rows that a
    snapshot lacks.
    """

    def __init__(self, catalogue: CatalogueView, is_today: bool) -> None:
        self.network, self.names, self.is_today = catalogue.network, catalogue.dictionary, is_today
        self._catalogue = catalogue

    def places(self, customer: int) -> Places:
        """Return the checks of where an active customer's branches are."""
        return Places(self.network, customer, today=self._catalogue if self.is_today else None)

    def site_index(self, row_id: int) -> int:
        """Return the planner's index of a site, or -1 if it is not active."""
        return int(self.network.site_index(np.array([row_id]))[0])

    def keyword_index(self, row_id: int) -> int:
        """Return the planner's index of a keyword, or -1 if it is not active."""
        return int(self.network.keyword_index(np.array([row_id]))[0])

    def locality_index(self, row_id: int) -> int:
        """Return the planner's index of a locality, or -1 if it is not active."""
        return int(self.network.locality_index(np.array([row_id]))[0])

    def name(self, site: int) -> str:
        return self.names.sites[site].name

    def topic(self, keyword: int, locality: int) -> str:
        """Return words such as " for “plumber” in Austin, TX", as far as a keyword and a locality are given."""
        if not keyword:
            return ""
        place = "" if locality in (ids.NO_LOCALITY, ids.LIST) else f" in {self._place(locality)}"
        return f" for “{self.names.keywords[keyword].phrase}”{place}"

    def absences(self, sites: list[int], keyword: int = 0, locality: int = 0) -> list[Check]:
        """Return a failed check for each of these rows that takes no part in a build.

        Call it first: the other checks assume that it found nothing.
        """
        found = [self._absent_site(site) for site in sites]
        if keyword:
            found.append(self._absent_keyword(keyword, locality))
        if locality not in (ids.NO_LOCALITY, ids.LIST):
            found.append(self._absent_locality(locality))
        return [check for check in found if check]

    def _absent_site(self, site: int) -> Check | None:
        if site not in self.names.sites:
            return failed("P2", "The site was added after this build.")
        name, index = self.name(site), self.site_index(site)
        all_closed = failed("P1", f"{name} has no open branch.", remedies.reopen_a_branch(site), is_withdrawal=True)
        if index >= 0:
            return None if self.names.sites[site].is_directory or self.network.branch_counts[index] else all_closed
        text, action = f"{name} is not active.", f"Make {name} active"
        if self.names.sites[site].is_directory:
            cause = f"{name} is {self._status(models.Site, site)}."
            return failed("P4", text, remedies.change("directory", site, action), cause=cause)
        if self.is_today and held_customers().filter(pk=site).exists():
            check = failed("P2", f"{name} is missing from the latest list of customers.", IMPORT_THE_WHOLE_LIST)
            return replace(check, is_held=True)
        # A customer with one branch is simply made active. Of several, staff must say which reopen.
        has_open_branch = site in self.network.snapshot.branches.customer
        if self.is_today and not has_open_branch and models.Branch.objects.filter(customer=site).count() > 1:
            return all_closed
        went_missing = self.is_today and models.Site.objects.filter(pk=site, went_missing=True).exists()
        advice = "It went missing from an imported file, so put it back there too." if went_missing else ""
        remedy = remedies.change("customer", site, action, advice)
        return failed("P2", text, remedy, cause=f"{name} is no longer a customer.", is_withdrawal=True)

    def _absent_keyword(self, keyword: int, locality: int) -> Check | None:
        if keyword not in self.names.keywords:
            return failed("P2", "The keyword was added after this build.")
        row = self.names.keywords[keyword]
        if self.keyword_index(keyword) < 0:
            return failed(
                "P2",
                f"The keyword “{row.phrase}” is not active.",
                remedies.change("keyword", keyword, f"Make “{row.phrase}” active"),
                cause=f"The keyword “{row.phrase}” is {self._status(models.Keyword, keyword)}.",
            )
        if row.is_national != (locality == ids.NO_LOCALITY):
            pages = "one page for the whole country" if row.is_national else "a page for each town"
            scope, other_scope = ("national", "local") if row.is_national else ("local", "national")
            remedy = remedies.change("keyword", keyword, f"Make “{row.phrase}” {other_scope}", EVERY_SITE)
            return failed("P2", f"“{row.phrase}” is a {scope} keyword, with {pages}.", remedy)
        return None

    def _absent_locality(self, locality: int) -> Check | None:
        if locality not in self.names.localities:
            return failed("P1", "The locality was added after this build.")
        if self.locality_index(locality) < 0:
            place = self._place(locality)
            remedy = remedies.change("locality", locality, f"Make {place} active", EVERY_SITE)
            return failed("P1", f"{place} is not an active locality.", remedy, cause=f"No site has pages for {place}.")
        return None

    def _status(self, model: type[models.Site | models.Keyword], row_id: int) -> str:
        """Return "paused" or "retired" for a row that is not active, which only today's database can tell."""
        return model.objects.values_list("status", flat=True).get(pk=row_id) if self.is_today else "not active"

    def _excluded(self, customer: int, what: str, **row: int) -> Check:
        """Return the failed check for an exclusion. `row` names its keyword or its locality."""
        rules = models.Exclusion.objects.filter(customer=customer, **row).values_list("pk", flat=True)
        lift = map(remedies.lift_exclusion, rules if self.is_today else [])
        return failed("Exclusion", f"{what} is excluded for {self.name(customer)}.", *lift, is_withdrawal=True)

    def _place(self, locality: int) -> str:
        return self.names.localities[locality].label

    def keywords_of(self, customer: int) -> Ints:
        """Return the planner's indexes of the keywords that a customer has pages for."""
        services = self.network.services
        return services.keyword[services.customer == self.site_index(customer)]

    def is_hosted(self, customer: int, consequence: str) -> list[Check]:
        """Return a failed check if a customer is a listing. `consequence` ends its sentence."""
        if self.names.sites[customer].has_pages:
            return []
        name = self.name(customer)
        remedy = remedies.change(
            "customer", customer, f"Set {name}’s hosting to “Pages”", "It needs a domain for that."
        )
        return [failed("Listing", f"{name} is only a listing, so {consequence}.", remedy)]

    def has_web_page(self, found: between.Meetings) -> Check:
        """Check that a listing has a web page at the branch that a directory shows in any of their meetings."""
        network = self.network
        branches = network.areas.branch_shown(found.customer, found.directory, found.locality)
        links, name = network.listing_links[branches], network.sites.name[found.customer[0]]
        if urls := sorted(set(links) - {""}):
            others = f" and {counted(len(urls) - 1, 'other web page')}" if len(urls) > 1 else ""
            lacking = int((links == "").sum())
            rest = f" On {counted(lacking, 'page')} the branch shown has none, and takes no slot." if lacking else ""
            return Check("Listing", True, f"{name} is a listing, whose link goes to {urls[0]}{others}.{rest}")
        branch = branches[0]
        whose = name if network.branch_counts[found.customer[0]] == 1 else f"{name}’s {public_words(network, branch)}"
        cause = f"{whose} has no web page to link to, so it appears only in the full lists."
        text = cause
        if network.branches.web_page[branch]:
            text = f"The web page of {whose} is on another site of the network, so a link would bypass L1 to L3."
        remedy = remedies.change_branch(int(network.branches.id[branch]), "Give it a web page of its own")
        return failed("Listing", text, remedy, cause=cause)

    def has_pages(self, customer: int) -> Check:
        """Check that a customer has any page at all (P2)."""
        name, keywords = self.name(customer), self.keywords_of(customer)
        if len(keywords):
            pages = "pages for " if self.names.sites[customer].has_pages else ""
            return Check("P2", True, f"{name} has {pages}{counted(len(keywords), 'keyword')}.")
        if self.site_index(customer) not in self.network.served.customer:
            return self.places(customer).serves_nowhere()
        if any(self._offers(customer, keyword) for keyword in self.network.keywords.id.tolist()):
            text = f"All of {name}’s keywords or towns are excluded."
            return failed("P2", text, remedies.review_exclusions(customer), is_withdrawal=True)
        remedy = remedies.change("customer", customer, f"Give {name} a keyword or a category")
        return failed("P2", f"{name} has no active keyword.", remedy)

    def has_page(self, customer: int, keyword: int, locality: int) -> list[Check]:
        """Check that a customer has one page, which may be its home or a keyword's list (P1, P2)."""
        if not keyword:
            return [self.has_pages(customer)]
        has_keyword = self.has_keyword(customer, keyword)
        if locality == ids.LIST and has_keyword.passed:
            return [has_keyword, self._serves_any(customer, keyword)]
        if locality in (ids.NO_LOCALITY, ids.LIST):
            return [has_keyword]
        return [has_keyword, self.serves(customer, locality)]

    def _serves_any(self, customer: int, keyword: int) -> Check:
        """Check that a customer has a page in some locality for a keyword that it has (P1)."""
        name = self.name(customer)
        if self.keyword_index(keyword) in self.keywords_of(customer):
            return Check("P1", True, f"{name} serves at least one locality.")
        if self.site_index(customer) not in self.network.served.customer:
            return self.places(customer).serves_nowhere()
        text = f"Every town that {name} serves is excluded."
        return failed("Exclusion", text, remedies.review_exclusions(customer), is_withdrawal=True)

    def _offers(self, customer: int, keyword: int) -> str:
        """Say how a customer comes by an active keyword, exclusions aside: by name, by category, or "" for neither."""
        named, categories = self.network.snapshot.named_keywords, self.network.snapshot.site_categories
        if keyword in named.keyword[named.customer == customer]:
            return "by name"
        category = self.network.keywords.category_id[self.keyword_index(keyword)]
        if category in categories.category[categories.site == customer]:
            return f"through its category {self.names.keywords[keyword].category}"
        return ""

    def has_keyword(self, customer: int, keyword: int) -> Check:
        """Check that a customer names a keyword or is in its category, and that it is not excluded (P2)."""
        exclusions, name, row = self.network.snapshot.exclusions, self.name(customer), self.names.keywords[keyword]
        if keyword in exclusions.keyword[exclusions.customer == customer]:
            return self._excluded(customer, f"“{row.phrase}”", keyword=keyword)
        if how := self._offers(customer, keyword):
            return Check("P2", True, f"{name} has “{row.phrase}” {how}.")
        category = f", and is not in its category, {row.category}" if row.category else ""
        return failed(
            "P2",
            f"{name} does not name the keyword “{row.phrase}”{category}.",
            remedies.change("customer", customer, f"Add “{row.phrase}” to {name}’s keywords"),
            cause=f"“{row.phrase}” is not one of {name}’s keywords.",
        )

    def serves(self, customer: int, locality: int) -> Check:
        """Check that a customer serves a locality, and that it is not excluded (P1)."""
        exclusions = self.network.snapshot.exclusions
        if locality in exclusions.locality[exclusions.customer == customer]:
            return self._excluded(customer, self._place(locality), locality=locality)
        return self.places(customer).serves(locality)

    def carries(self, directory: int, keyword: int) -> Check:
        """Check that a directory carries a keyword (P4)."""
        name, row = self.name(directory), self.names.keywords[keyword]
        if carries(self.network, np.array([self.site_index(directory)]), np.array([self.keyword_index(keyword)]))[0]:
            return Check("P4", True, f"{name} carries “{row.phrase}”.")
        if row.is_national and not self.names.sites[directory].is_national:
            remedy = remedies.change("keyword", keyword, f"Make “{row.phrase}” local", EVERY_SITE)
            return failed("P4", f"“{row.phrase}” is a national keyword, and {name} is a local directory.", remedy)
        if row.category:
            reason = f"its category, {row.category}, is not one of the directory’s"
            remedy = remedies.change("directory", directory, f"Add the category {row.category} to {name}")
        else:
            reason = "it has no category"
            remedy = remedies.change("keyword", keyword, f"Put “{row.phrase}” in one of {name}’s categories")
        text = f"{name} does not carry “{row.phrase}”: {reason}."
        return failed("P4", text, remedy, cause=f"{name} does not cover “{row.phrase}”.")

    def carries_any(self, directory: int, customer: int) -> Check:
        """Check that a directory carries at least one of a customer's keywords (P4)."""
        keywords, name, whose = self.keywords_of(customer), self.name(directory), self.name(customer)
        carried = int(carries(self.network, np.full(len(keywords), self.site_index(directory)), keywords).sum())
        if carried:
            return Check("P4", True, f"{name} carries {carried:,} of {whose}’s {counted(len(keywords), 'keyword')}.")
        # An exclusion may be what took away the keywords that the directory carries.
        lift = [remedies.review_exclusions(customer)] if customer in self.network.snapshot.exclusions.customer else []
        local = keywords[~self.network.keywords.is_national[keywords]]
        if not len(local) and not self.names.sites[directory].is_national:
            text = f"{whose} has pages only for national keywords, and {name} is a local directory."
            return failed("P4", text, *lift, remedies.change("customer", customer, f"Give {whose} a local keyword"))
        usable = keywords if self.names.sites[directory].is_national else local
        theirs = ", ".join(sorted({category or "no category" for category in self.network.keywords.category[usable]}))
        return failed(
            "P4",
            f"{name} carries none of {whose}’s keywords: its categories leave out {theirs}.",
            *lift,
            remedies.change("directory", directory, f"Add a category to {name}", f"The keywords are in: {theirs}."),
            cause=f"{name} covers none of {whose}’s keywords.",
        )

    def lists_anyone(self, directory: int, keyword: int, locality: int) -> Check:
        """Check that a directory lists a customer that gives it this page (P4).

        With no keyword, any keyword will do. With `ids.LIST` for the locality, any locality will.
        """
        network, reach = self.network, self.network.reach
        rows = np.flatnonzero((reach.directory == self.site_index(directory)) & reach.listed)
        if keyword:
            rows = rows[network.services.keyword[reach.service[rows]] == self.keyword_index(keyword)]
        customers = network.services.customer[reach.service[rows]]
        has_unlinked = network.has_unlinked_branch[customers].any()
        if locality != ids.LIST or network.options.rules or has_unlinked:
            found = between.inbound_meetings(network, reach.take(rows))
            customers = found.customer[(locality == ids.LIST) | (found.locality == self.locality_index(locality))]
        name, topic = self.name(directory), self.topic(keyword, locality)
        if count := len(np.unique(customers)):
            return Check("P4", True, f"{name} lists {counted(count, 'customer')}{topic}.")
        which = " that it can link to" if has_unlinked else ""
        return failed("P4", f"{name} lists no business{which}{topic}.", NEEDS_A_CUSTOMER)

    def not_opted_out(self, customer: int, directory: int, inbound: bool) -> Check:
        """Check that no opt-out stops links in this direction between a customer and a directory (L3)."""
        rules, name = self.network.snapshot.opt_outs, self.name(customer)
        covered = rules.directory[(rules.customer == customer) & (rules.inbound if inbound else rules.outbound)]
        links = "links from" if inbound else "links to"
        everywhere = 0 in covered  # An opt-out that names no directory covers all.
        if everywhere or directory in covered:
            whom = "all directories" if everywhere else self.name(directory)
            check = failed("L3", f"{name} has opted out of {links} {whom}.", is_withdrawal=True)
        else:
            check = Check("L3", True, f"No opt-out stops {links} {self.name(directory)}.")
        return opt_outs.with_dates_and_forms(check, customer, directory, inbound) if self.is_today else check

    def code_rules(self, found: between.Meetings, inbound: bool) -> Iterator[Check]:
        """Yield one check per rule in LINK_RULES, which passes if the rule allows any of these meetings."""
        source, target = found.ends(inbound)
        for path, allowed in self.network.rules.verdicts(source, target, found.keyword, found.locality):
            if allowed.any():
                where = "" if allowed.all() else f" on {allowed.sum():,} of {counted(len(allowed), 'page')}"
                yield Check("Code", True, f"The rule {path} allows it{where}.")
            else:
                yield refused_by_code(f"The rule {path} refuses it.")


def refused_by_code(text: str) -> Check:
    """Return the failed check for a link that rules in LINK_RULES refuse. `text` says which."""
    return failed("Code", text, Remedy("Ask a programmer to change LINK_RULES", text), cause=CODE_REFUSES)
