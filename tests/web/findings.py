"""An invented reply of `/v1/insights`, with every kind of figure and gap."""

from pydantic import TypeAdapter

from dualdiv.core.findings import Insights

MARKUP = "<img src=x>"


def around(value, margin):
    return {"value": value, "low": value - margin, "high": value + margin}


def arm(name, users=None, rate=None, gain=None):
    lists = users and users * 4
    successes = users and round(lists * rate["value"])
    return {"name": name, "users": users, "lists": lists, "successes": successes, "rate": rate, "gain": gain}


def experiment(name, arms, **changes):
    report = {"name": name, "scenario": None, "goal": [], "planned_gain": 0.2, "is_running": True, "arms": arms}
    return {**report, "split": {"is_as_planned": True, "p_value": 0.62}, "winner": None, "users_needed": None} | changes


def busy_month(basis="randomised"):
    days = [
        {"date": f"2026-03-{day:02}", "lists": 200 + 9 * day + 30 * (day % 7), "responses": 40 + 3 * day}
        for day in range(1, 29)
    ]
    days[1] |= {"lists": None, "responses": None}
    del days[2]
    won = [arm("itemdiv", 1210, around(0.18, 0.015)), arm("dualdiv", 1186, around(0.23, 0.016), around(0.278, 0.12))]
    styles = [("friends", "Friends", 0.051), ("popularity", "Popularity", 0.032)]
    reply = {
        **{"users": 2396, "lists": 11584, "impressions": 60210, "sampled": 10000, "response": around(0.205, 0.008)},
        "days": days,
        "positions": [
            {"position": place, "impressions": 9000 // place, "rate": around(0.09 / place**0.6, 0.006)}
            for place in range(1, 11)
        ],
        "scenarios": [
            {"scenario": None, "lists": 8200, "rate": around(0.21, 0.01)},
            {"scenario": MARKUP, "lists": 1800, "rate": around(0.14, 0.02)},
        ],
        "coverage": {"items": 150, "catalogue": 240, "top_share": 0.12},
        "variety": 0.71,
        "styles": {
            "basis": basis,
            "styles": [
                {"style": style, "label": label, "impressions": 9100, "rate": around(rate, 0.005)}
                | {"lift": around(rate - 0.04, 0.006)}
                for style, label, rate in styles
            ],
            "persuasiveness": [style for style, *_ in styles] if basis == "randomised" else None,
        },
        "experiments": [
            experiment("reasons", won, winner="dualdiv", text="dualdiv wins, by 28%."),
            experiment(
                "checkout",
                [arm("plain", 40, around(0.1, 0.08)), arm(MARKUP)],
                scenario="basket",
                goal=["purchase"],
                split={"is_as_planned": False, "p_value": 0.00001},
                users_needed=3100,
                text="No winner yet.",
            ),
        ],
    }
    return TypeAdapter(Insights).validate_python(reply)
