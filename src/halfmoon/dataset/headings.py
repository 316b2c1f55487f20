"""What a column's name suggests, in English or Chinese. The column's values must then bear it out."""

import re
from functools import lru_cache

from halfmoon.tables import cells

_BEING = (
    "subject|subj|patient|participant|person|individual|volunteer|donor|animal|mouse|rat|customer|client|user|"
    "student|speaker|specimen|sample|coupon|household|cust|employee|athlete|player|respondent|infant|cow|pig"
)
_THING = f"{_BEING}|row|record|serial|case|obs|observation|item|entry|test|run|exp|s|sr|sl"
_UNIT = f"{_BEING}|case|batch|lot|unit|engine|device|well|borehole|plot|session|trial|group|account|member"
_BEING_ZH = (
    "受试者|被试|患者|病人|病例|客户|顾客|用户|学生|试件|试样|样本|样品|标本|个体|志愿者|"
    "员工|会员|运动员|受访者|小鼠|大鼠"
)
_NUMBER = "no|nr|num|number|index|idx|id|#"
_ID = (
    r"(.* )?(id|uuid|identifier)|id .*|[psu]id|mrn|(.*[^\x00-\x7f])?id号?|"
    ".*(编号|组号|学号|工号|单号|卡号|账号|样本号|住院号|病历号)"
)


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


IDENTIFIER = _pattern(
    rf"{_ID}|({_THING})? ?({_NUMBER})|sample|specimen|row|record|serial|obs|unnamed: ?0|.*[序行]号|样本"
)
BEING = _pattern(
    rf"({_BEING})s? ?({_NUMBER}|code|name|key)?|({_BEING_ZH}) ?([编序]?号|编码|代码|代号|名称?|姓名|id)?|姓名"
)
GROUP = _pattern(rf"{_ID}|({_UNIT}) ?({_NUMBER}|code)|批次?号")
KIND = _pattern(r"(.* )?(category|type|class|grade|material|alloy|treatment) ?id|.*(类别|类型|材料|等级)(编号|id)")
BAND = _pattern(
    "(.* )?(band|bin|bucket|bracket|range|grade|class|category|tier|rating|quartile|quintile|decile|high|low|above|"
    "below|over|under|pass|passed|fail|failed|ok|qualified)( .*)?|.*(等级|级别|档|区间|分段|合格|达标|超标).*"
)
RANK = _pattern("(.* )?(rank|ranking|percentile)( .*)?|.*(排名|名次|百分位).*")

STAMP = _pattern(r"(.* )?(date|datetime|time|timestamp|datum)( .*)?|.*(日期|时间).*")
DATE = _pattern(r"(.* )?(date|datetime|timestamp|datum)( .*)?|time|ts|epoch|.* at|.*(日期|时间戳).*|时间")
BIRTH = _pattern(r".*(birth|born|\bdob\b|出生|生日).*")
YEAR = _pattern("(fiscal |calendar )?(year|yr)|yyyy|年[份度]?")
PARTS_OF_YEAR = (_pattern("quarter|qtr|q|季度?"), _pattern("month|mnth|mon?|mm|月[份度]?"), _pattern("week|wk|周次?"))
SOME_YEAR = _pattern("(.* )?(year|yr)( .*)?|.*年[份度]?")
SOME_MONTH = _pattern("(.* )?(month|mo|quarter)( .*)?|.*(月份?|季度)")
DAY = _pattern("day|dd|day of (month|year)|doy|日")
HOUR = _pattern("hour|hr|hh|小?时")
ELAPSED = _pattern(
    r"t|(.* )?(time|cycle|step|epoch|age|second|minute|hour|day|week|month|year)s?( .*)?|"
    ".*(时间|循环|周期|天数|龄期|年份).*|天"
)
# These count the table's own time, where a curing time or an age is a setting of one row.
CALENDAR_COUNT = _pattern(rf"(day|week|month)( ({_NUMBER}))?|第?[天周]|周次")
RUNNING_TIME = _pattern(
    r"(t|elapsed|(elapsed )?time|(time )?step|(cycle|epoch|second|minute|hour|day|week|month)s?|"
    "时间|时刻|天数|周期|循环次?数?)"
    rf"( (m?s|sec|min|h|hr|d|秒|分钟?|小时|天|count|{_NUMBER}))?"
)


@lru_cache(maxsize=1000)
def words(name: str) -> str:
    """subjectID, subject_id and "Subject ID" are the same two words."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", cells.tidy(name))
    return " ".join(re.split(r"[\s_./()\[\]-]+", spaced)).strip().lower()


def suggests(pattern: re.Pattern[str], name: str) -> bool:
    return bool(pattern.fullmatch(words(name)))


def are_related(first: str, second: str) -> bool:
    """Whether one name holds the other, as "strength (psi)" holds "strength"."""
    shorter, longer = sorted(map(words, (first, second)), key=len)
    return f" {shorter} " in f" {longer} " or (not shorter.isascii() and shorter in longer)
