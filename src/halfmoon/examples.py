"""Generated tables to try halfmoon on. They follow known laws, with noise; nothing in them was measured."""

import numpy as np
import pandas as pd

_CHINESE = {
    **{"cement": "水泥", "slag": "矿渣", "water": "水", "plasticiser": "减水剂", "age": "龄期", "curing": "养护"},
    **{"strength": "强度", "wet": "湿养", "sealed": "密封", "air": "空气"},
    **{"flow": "流量", "suction": "吸入压力", "vibration": "振动", "temperature": "温度", "current": "电流"},
    **{"condition": "状态", "healthy": "正常", "worn bearing": "轴承磨损", "cavitation": "汽蚀", "blocked": "堵塞"},
    **{"time": "时间", "load": "负荷", "pump": "水泵", "level": "液位"},
}


def concrete(rows: int = 400, seed: int = 0) -> pd.DataFrame:
    """Mixes in kg/m³ and their age in days. The strength in MPa follows Abrams' law, with 4% of noise."""
    chance = np.random.default_rng(seed)
    cement, slag, water = (chance.uniform(*span, rows).round() for span in ((180, 480), (0, 200), (140, 220)))
    plasticiser, age = chance.uniform(0, 12, rows).round(1), chance.choice([3, 7, 14, 28, 56, 90], rows)
    curing = chance.choice(["wet", "sealed", "air"], rows)

    binder = cement + slag * age / (age + 20)  # slag reacts slowly
    compaction = 1 - 0.35 / (1 + np.exp((water + 5 * plasticiser - 185) / 10))  # a stiff mix traps air
    maturity = age / (4 + 0.85 * age) * np.select([curing == "wet", curing == "sealed"], [1, 0.93], 0.8)
    strength = 110 / 6 ** (water / binder) * compaction * maturity * (1 - 0.002 * (plasticiser - 5) ** 2)
    mixes = {"cement": cement, "slag": slag, "water": water, "plasticiser": plasticiser, "age": age, "curing": curing}
    return pd.DataFrame(mixes | {"strength": (strength * chance.normal(1, 0.04, rows)).round(1)}).convert_dtypes()


def pumps(rows: int = 600, seed: int = 0) -> pd.DataFrame:
    """A pump's readings in m³/h, kPa, mm/s, °C and A, and which of four conditions it is in."""
    chance = np.random.default_rng(seed)
    faults = ["worn bearing", "cavitation", "blocked"]
    condition = chance.choice(["healthy", *faults], rows, p=[0.4, 0.2, 0.2, 0.2])
    wear, cavitation, blockage = (chance.uniform(0.4, 1, rows) * (condition == fault) for fault in faults)
    flow = chance.uniform(40, 120, rows)
    readings = {
        "flow": flow * (1 - 0.3 * blockage),
        "suction": 95 - 0.003 * flow**2 - 22 * cavitation + chance.normal(0, 4, rows),
        "vibration": (1.2 + 0.015 * flow + 2.2 * wear + 1.6 * cavitation) * chance.lognormal(0, 0.12, rows),
        "temperature": 38 + 0.12 * flow + 16 * wear + 4 * blockage + chance.normal(0, 2.5, rows),
        "current": 9 + 0.14 * flow + chance.normal(0, 0.5, rows),
    }
    return pd.DataFrame(readings).round(1).assign(condition=condition)


def electricity(days: int = 56, seed: int = 0) -> pd.DataFrame:
    """A town's hourly load in MW. One more day follows, with its temperature in °C but no load: the one to forecast."""
    chance = np.random.default_rng(seed)
    time = pd.date_range("2025-06-02", periods=24 * (days + 1), freq="h")
    hour, is_workday = time.hour.to_numpy(), time.day_of_week.to_numpy() < 5

    def drift(spread: float, hours: float) -> pd.Series:
        return pd.Series(np.r_[0, chance.normal(0, spread, len(time) - 1)]).ewm(span=hours, adjust=False).mean()

    temperature = 23 + 5 * np.cos(2 * np.pi * (hour - 15) / 24) + drift(28, 96)
    work, evening = np.exp(-(((hour - 12.5) / 4.8) ** 4)), np.exp(-(((hour - 20) / 2.2) ** 2))
    cooling = 0.35 * np.maximum(temperature - 21, 0) ** 2
    load = 210 + np.where(is_workday, 85, 35) * work + 55 * evening + cooling + drift(12, 8)
    table = pd.DataFrame({"time": time, "temperature": temperature.round(1), "load": load.round(1)})
    table.loc[24 * days :, "load"] = np.nan
    return table


def tank(steps: int = 400, seed: int = 0) -> pd.DataFrame:
    """A pump's setting, and the level in m of a tank that drains by Torricelli's law. The last quarter is blank."""
    chance = np.random.default_rng(seed)
    pump, level = np.repeat(chance.uniform(0.1, 1, steps).round(2), 10)[:steps], np.ones(steps)
    for step in range(1, steps):
        level[step] = level[step - 1] + 0.5 * pump[step - 1] - 0.2 * np.sqrt(level[step - 1])
    table = pd.DataFrame({"pump": pump, "level": (level + chance.normal(0, 0.01, steps)).round(2)})
    table.loc[3 * steps // 4 :, "level"] = np.nan
    return table


def in_chinese(table: pd.DataFrame) -> pd.DataFrame:
    """One of these tables, with its names and labels in Chinese."""
    return table.rename(columns=_CHINESE).replace(_CHINESE)


EXAMPLES = {table.__name__: table for table in (concrete, pumps, electricity)}
