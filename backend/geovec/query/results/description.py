"""How a question was understood, in one sentence."""

from geovec.query import schema as q
from geovec.query.catalogue import Catalogue
from geovec.query.results.breakdowns import kept_words
from geovec.query.results.statistics import share_basis
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.text import join, quantity, sentence


def describe(query: q.Query, catalogue: Catalogue) -> str:
    return " ".join(sentence(_asked(one, catalogue)) for one in query.each())


def _asked(query: q.Query, catalogue: Catalogue) -> str:
    phrases, subject, output = Phrases(catalogue, in_full=True), query.subject, query.output
    features = phrases.features(subject)
    by = ""
    if isinstance(output, q.Count | q.Summary) and output.by:
        by = f", by {join([key.noun(phrases) for key in output.keys])}"
        if having := output.having:
            by += f", and keep {f'the {having.limit}' if having.limit else 'those'} with {kept_words(phrases, output)}"
    match output:
        case q.Listing():
            text = f"find {features}"
        case q.Count():
            text = f"count {features}{by}"
        case q.Values():
            text = f"for {features}, give the {join([measure.noun(phrases) for measure in output.measures])}"
        case q.Summary():
            text = f"for {features}, give the {output.measure.summarised(phrases, output.statistic)}{by}"
        case q.Distinct():
            text = f"for {features}, give the different values of {output.measure.noun(phrases)}"
        case q.Changes():
            which = {"both": "changed", "dropped": "dropped out", "added": "came in"}[output.which]
            text = f"find what {which} in going from {phrases.features(output.earlier)} to {features}"
        case q.Proportion():
            basis = share_basis(phrases, output)
            text = f"of {features}, give the share by {basis} that {phrases.conditions(output.conditions, subject)}"
        case q.Check():
            plural = phrases.is_plural(subject)
            text = f"tell whether {f'{output.quantifier} of ' * plural}{features} "
            text += phrases.conditions(output.conditions, subject, plural)
        case q.Contiguous():
            text = f"tell whether {features} form one unbroken block"
        case q.Groups():
            size = f"up to {output.max_parcels} " if output.max_parcels else ""
            text = f"among {features}, find groups of {size}adjoining ones that reach {quantity(output.area)}"
            text += f" and have the same {output.same.noun(phrases)}" if output.same else ""
        case q.Explain():
            text = f"tell why {phrases.features(output.features)} is or is not among {features}"
        case q.NearMisses():
            text = f"find what only just fails to be among {features}"
        case q.Picture(asks="description"):
            text = "have the model describe the picture"
        case q.Picture():
            text = f"have the model look at the picture and answer “{output.question}”"
    return text
