"""The real data sets of Part V. They ship with the package, under their sources' own column names."""

import pandas as pd

from course_lib.datasets.shipped import read


def penguins() -> pd.DataFrame:
    """344 adult penguins of the Palmer Archipelago, Antarctica (Gorman, Williams and Fraser, 2014).

    `species` (Adelie, Chinstrap, Gentoo), `island` (Biscoe, Dream, Torgersen) and `sex` (female, male) are
    categories. `bill_length_mm`, `bill_depth_mm` and `flipper_length_mm` are in mm, `body_mass_g` is in grams,
    and `year` runs from 2007 to 2009. Two birds were not measured, and the sex of 11 is missing.

    >>> penguins().dropna().shape
    (333, 8)
    """
    return read(
        "penguins.csv.gz",
        species=["Adelie", "Chinstrap", "Gentoo"],
        island=["Biscoe", "Dream", "Torgersen"],
        sex=["female", "male"],
    )


def engel() -> pd.DataFrame:
    """The budgets of 235 working-class households in Belgium (Engel, 1857; Koenker and Bassett, 1982).

    `income` and `foodexp`, what was spent on food, are in Belgian francs a year.

    >>> engel().shape
    (235, 2)
    """
    return read("engel.csv.gz")


def grunfeld() -> pd.DataFrame:
    """11 US firms in each `year` from 1935 to 1954 (Grunfeld, 1958; Kleiber and Zeileis, 2008).

    `firm` is the name. `invest` is the year's gross investment, `value` the market value on 31 December and
    `capital` the stock of plant and equipment, all in millions of 1947 US dollars.

    >>> grunfeld().shape
    (220, 5)
    """
    return read("grunfeld.csv.gz")


def statecrime() -> pd.DataFrame:
    """Crime in the 50 US states and the District of Columbia in 2009, indexed by `state` (US Census Bureau).

    `violent` and `murder` are crimes for each 100,000 people. The others are percentages: of people who finished
    high school (`hs_grad`), live below the poverty line (`poverty`), are white (`white`) or lived in an urban
    area of at least 50,000 in 2010 (`urban`), and of family households whose head has no spouse there (`single`).

    >>> statecrime()["murder"].idxmax()
    'District of Columbia'
    """
    return read("statecrime.csv.gz").set_index("state")


def anes96() -> pd.DataFrame:
    """944 respondents of the American National Election Study of 1996.

    `vote` is the expected vote: 0 for Clinton and 1 for Dole. `PID` is party identification, from 0 (strong
    Democrat) through 3 (independent) to 6 (strong Republican). `selfLR`, `ClinLR` and `DoleLR` say where
    respondents place themselves, Clinton and Dole, from 1 (extremely liberal) to 7 (extremely conservative).
    `age` is in years. `educ` runs from 1 (at most eight grades) through 3 (high school) and 5 (a college degree)
    to 7 (a PhD). `income` is the household's band, from 1 (under 3,000 US dollars) to 24 (105,000 or more); the
    bands differ in width. `TVnews` is how many times a week they watch the news, and `popul` the population of
    their town in thousands.

    >>> int(anes96()["vote"].sum())
    393
    """
    return read("anes96.csv.gz")


def randhie() -> pd.DataFrame:
    """20,190 person-years of the RAND Health Insurance Experiment (as in Cameron and Trivedi, 2005).

    `mdvis` counts the year's outpatient visits to a doctor. The insurance plan was assigned: `lncoins` is
    log(1 + the percentage of a bill that the patient pays), `idp` is 1 for a plan with an individual deductible,
    `lpi` is the log of the yearly payment for taking part, in US dollars (0 if none), and `fmde` is the log of
    the medical spending at which the patient's payments stop (0 for free care). `physlm` is 1 for a
    physical limitation and `disea` is a score of chronic diseases; both hold some filled-in fractions. `hlthg`,
    `hlthf` and `hlthp` are 1 for good, fair and poor self-rated health, and all 0 for excellent.

    `zper` identifies each of the 5,912 people, who have a row for each `year` of the study (1 to 5), so the rows
    are not independent. `xage` is that year's age in years, and `female` is 0 or 1. Where `idp` is 1, the
    source's files disagree about `lncoins`: to compare shares of the bill, keep to `idp` = 0. Plans were assigned
    within each `site` (1 to 6), and not every site had every plan.

    >>> randhie().shape
    (20190, 15)
    """
    return read("randhie.csv.gz")


def bikeshare() -> pd.DataFrame:
    """Bicycles hired in Washington, DC, in 8,645 hours of 2011 (Fanaee-T and Gama, 2014).

    `bikers` counts the hour's hires, the sum of those by `casual` and by `registered` users. An hour without a
    hire has no row. `day` is the day of the year, `hr` the hour (0 to 23), `mnth` the month (a category),
    `season` 1 (winter) to 4 (autumn), and `weekday` 0 (Sunday) to 6. `holiday` and `workingday` are 0 or 1.
    `weathersit` is a category of four levels, the worst of which occurs once. The measurements are scaled to lie
    between 0 and 1: the temperature is 47 × `temp` − 8 °C, it feels like 66 × `atemp` − 16 °C, the relative
    humidity is 100 × `hum` per cent, and `windspeed` is the wind's speed over the source's maximum of 67.

    >>> bikeshare().shape
    (8645, 15)
    """
    return read(
        "bikeshare.csv.gz",
        mnth=["Jan", "Feb", "March", "April", "May", "June", "July", "Aug", "Sept", "Oct", "Nov", "Dec"],
        weathersit=["clear", "cloudy/misty", "light rain/snow", "heavy rain/snow"],
    )


def job_training() -> pd.DataFrame:
    """Men in a job-training experiment, and men from a survey (LaLonde, 1986; Dehejia and Wahba, 1999).

    `group` is "trained" (185 men) or "control" (260), drawn by lot in the National Supported Work
    Demonstration, or "survey" (15,992), from the Current Population Survey. Leave out "survey" for the
    experiment, or "control" for the observational comparison. `treat` is 1 for the trained.

    `re78` is earnings in 1978, after the training, and `re74` and `re75` are earnings before it, all in US
    dollars adjusted for inflation. The survey's earnings are capped, at about 25,500. `age` and `educ` (schooling)
    are in years. `black`, `hisp` (Hispanic), `marr` (married) and `nodegree` (did not finish high school) are 0 or 1.

    >>> earnings = job_training().groupby("group")["re78"].mean()
    >>> (earnings["trained"] - earnings[["control", "survey"]]).round().to_dict()
    {'control': 1794.0, 'survey': -8498.0}
    """
    return read("job_training.csv.gz")


def flights() -> pd.DataFrame:
    """A random 30,000 of the 336,776 flights from New York in 2013, not cleaned (Wickham, nycflights13).

    `year`, `month` and `day` give the scheduled date. `dep_time`, `sched_dep_time`, `arr_time` and
    `sched_arr_time` are local clock times written as one number: 517 is 5:17, and midnight is 2400. `hour` and
    `minute` split the scheduled departure, and `time_hour` is its hour in UTC, as text. `dep_delay`, `arr_delay`
    (negative if early) and `air_time` are in minutes, and `distance` is in miles. `carrier` is the airline's
    code, `flight` its number for the flight, `tailnum` the plane, and `origin` and `dest` the airports' codes.

    A cancelled flight has no `dep_time`. One that left but has no `arr_delay` did not arrive as planned.
    Join `weather` on `origin` and `time_hour`.

    >>> flights().shape
    (30000, 19)
    """
    return read("flights.csv.gz")


def weather() -> pd.DataFrame:
    """The weather at New York's three airports in 26,115 hours of 2013, not cleaned (Wickham, nycflights13).

    `origin` is the airport. `year`, `month`, `day` and `hour` are local time, and `time_hour` is UTC, as text.
    `temp` and `dewp` (the dew point) are in °F, `humid` is relative humidity in per cent, `wind_dir` is in
    degrees, `wind_speed` and `wind_gust` are in miles an hour, `precip` is in inches, `pressure` is in
    millibars at sea level, and `visib` (visibility) is in miles, up to 10.

    Some hours have no row, one local hour occurs twice as the clocks go back, `wind_gust` is missing when
    no gust was reported, `pressure` is often missing, and one wind speed is impossible.

    >>> weather().shape
    (26115, 15)
    """
    return read("weather.csv.gz")


def nhefs() -> pd.DataFrame:
    """1,629 US smokers, examined in about 1971 and again in about 1982 (NHEFS; Hernán and Robins, 2020).

    They are the smokers aged 25 to 74 whom Hernán and Robins took from the National Health and Nutrition Examination
    Survey's follow-up study. `seqn` numbers them. The codes are the source's, and a number may stand for "unknown".

    At the first visit: `age`; `sex` (0 male, 1 female); `race` (0 white, 1 black or other); `school`, the highest
    grade, in years; `education` (1 up to 8th grade, 2 some high school, 3 high school, 4 some college, 5 college);
    `income`, the family's, in classes from 11 (under $1,000) to 22 ($25,000 or more); `marital` (2 married, 3 widowed,
    4 never married, 5 divorced, 6 separated, 8 unknown); `ht`, height in cm; `wt71`, weight in kg; `smokeintensity`,
    cigarettes a day; `smokeyrs`, years of smoking; `exercise` in recreation (0 much, 1 moderate, 2 little or none);
    `active` in a usual day (0 very, 1 moderately, 2 not); `alcoholfreq` (0 almost daily, 1 two or three times a week,
    2 one to four times a month, 3 less often, 4 not in the last year, 5 unknown); `cholesterol`, in mg per 100 ml;
    and whether high blood pressure, `hbp`, or `diabetes` had been diagnosed (0 no, 1 yes, 2 unknown).

    At the second: `qsmk`, 1 if they had quit smoking; `smkintensity82_71`, the change in cigarettes a day; `wt82`,
    weight in kg, and `wt82_71`, its change; `sbp` and `dbp`, systolic and diastolic blood pressure in mmHg.
    `death` is 1 for those who had died by 1992.

    >>> nhefs().shape
    (1629, 25)
    """
    return read("nhefs.csv.gz")
