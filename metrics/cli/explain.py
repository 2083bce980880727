"""``segsight explain``"""

from argparse import Namespace

from ..io.transforms.fields import CHANGES, FORMATS
from ..scores.catalog import CATALOG, find_metric, pair_metrics, structure_metrics
from ..surfaces.conventions import CONVENTIONS
from .output import paragraph


def run(options: Namespace) -> int:
    topic = (options.topic or "").lower()
    if not topic:
        width = max(map(len, [*CATALOG, *CONVENTIONS]))
        print("Metrics. hdNN is the Hausdorff distance at any percentile NN.")
        print(*(f"  {metric.key:{width}}  {metric.meaning}" for metric in structure_metrics()), sep="\n")
        print("\nConventions")
        print(*(f"  {name:{width}}  {convention.used_by}" for name, convention in CONVENTIONS.items()), sep="\n")
        print("\nRegistrations")
        print(*(f"  {metric.key:{width}}  {metric.meaning}" for metric in pair_metrics()), sep="\n")
        print(f"  {'fields':{width}}  The formats of displacement fields.")
    elif topic == "fields":
        print(*(f"{name:14}{words}" for name, words in FORMATS.items()), sep="\n")
        print(*(f"+{name:13}{words}" for name, words in CHANGES.items()), sep="\n")
    elif topic in CONVENTIONS:
        paragraph(f"{topic}: {CONVENTIONS[topic].used_by}. {CONVENTIONS[topic].definition} {CONVENTIONS[topic].note}")
    else:
        metric = find_metric(topic)
        print(f"{metric.name} ({metric.key})\n  {metric.meaning}\n")
        print(f"  Formula      {metric.formula}\n  Unit         {metric.unit.value}; {metric.better.value}")
        print(f"  Source       {metric.source}")
        if metric.is_of_pair:
            print("\nT is the transform from fixed to moving, and J its Jacobian.")
            return 0
        print(f"  Empty masks  {metric.when_empty}")
        print("\nR is the reference and P the prediction. d(P→R) runs from each point of P's surface to R's.")
        if metric.lesson:
            from ..lessons.course import COURSE

            lesson = COURSE[metric.lesson]
            print()
            paragraph(f"From the dashboard's lesson on it: {lesson.question} {lesson.notice} {lesson.advice}")
        if metric.key.startswith("hd") and metric.key != "hd":
            print()
            for name, convention in CONVENTIONS.items():
                print(
                    f"  {name}: {convention.surface_name} surface; {convention.pooling.value}, {convention.rank.value}"
                )
    return 0
