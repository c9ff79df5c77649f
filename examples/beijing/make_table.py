"""Write restaurants.csv: 2,988 invented restaurants, from a fixed seed.

The districts and cuisines are real. Every name, address, number and rating is generated.
"""

import csv
from itertools import product
from pathlib import Path
from random import Random

ROWS = 2988
AREAS = [
    "Zhongguancun", "Wudaokou", "Sanlitun", "Wangfujing", "Guomao", "Xidan", "Qianmen", "Houhai",
    "Wangjing", "Dongzhimen", "Xizhimen", "Chongwenmen", "Yayuncun", "Gongzhufen", "Shangdi",
    "Fangzhuang", "Shuangjing", "Weigongcun", "Huilongguan", "Tongzhou",
]  # fmt: skip
CUISINES = [
    "Sichuan", "Beijing", "hotpot", "Cantonese", "Hunan", "Shandong", "barbecue", "Japanese",
    "Korean", "Western", "Dongbei", "Yunnan", "Xinjiang", "Jiangsu", "Shaanxi", "seafood",
    "vegetarian", "Thai", "Guizhou", "Mongolian",
]  # fmt: skip
FIRST = [
    "Golden", "Jade", "Red", "Lucky", "Imperial", "Silver", "Little", "Grand", "Old", "Happy",
    "Misty", "Bright", "Quiet", "Amber", "Crimson", "Hidden",
]  # fmt: skip
SECOND = [
    "Dragon", "Lotus", "Lantern", "Bamboo", "Crane", "Phoenix", "Willow", "Peony", "Moon", "Tiger",
    "Plum", "Pagoda", "Carp", "Orchid", "Cloud", "Pine",
]  # fmt: skip
THIRD = [
    "House", "Garden", "Kitchen", "Pavilion", "Courtyard", "Hall", "Terrace", "Inn", "Canteen",
    "Palace", "Lodge", "Tower",
]  # fmt: skip


def restaurant(number: int, name: str, rng: Random) -> dict[str, object]:
    def popular(values: list[str]) -> str:
        return rng.choices(values, [1 / rank for rank in range(2, len(values) + 2)])[0]

    def flag(chance: float) -> str:
        return "yes" if rng.random() < chance else "no"

    area, queue = popular(AREAS), rng.choice([0, 0, 0, 2, 4, 7, 12])
    return {
        "name": name,
        "area": area,
        "pricerange": rng.choices(["cheap", "moderate", "expensive"], [4, 4, 2])[0],
        "cuisine": popular(CUISINES),
        "rating": round(rng.triangular(2.5, 5, 4.2), 1),
        "comments": round(rng.lognormvariate(5, 1.2)),
        "address": f"{rng.randint(1, 199)} {area} Road",
        "phone": f"010-0000{number:04}",
        "without_waiting": "no" if queue else "yes",
        "carryout": flag(0.6),
        "good_for_dating": flag(0.3),
        "private_room": flag(0.4),
        "internet": flag(0.7),
        "waiting_line": queue,
        "discount": rng.choice(["none", "none", "5%", "10%", "20%"]),
        "business_hours": f"{rng.choice([7, 10, 11])}:00-{rng.choice([21, 22, 23])}:00",
    }


def main() -> None:
    rng = Random(2018)
    names = rng.sample([" ".join(words) for words in product(FIRST, SECOND, THIRD)], ROWS)
    rows = [restaurant(number, name, rng) for number, name in enumerate(names)]
    path = Path(__file__).with_name("restaurants.csv")
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
