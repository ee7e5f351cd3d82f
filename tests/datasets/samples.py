"""A made-up MIMIC-III, and a made-up table with an outcome."""

import numpy as np
import pandas as pd

DAY = "2150-01-02"
TABLES = {
    "PATIENTS": "SUBJECT_ID,DOB\n1,2100-01-03\n2,1850-01-01\n3,2135-01-03\n4,2100-01-01\n",
    "ADMISSIONS": f"""SUBJECT_ID,HADM_ID,ADMITTIME,HOSPITAL_EXPIRE_FLAG
1,11,2151-01-01 00:00:00,1
1,10,{DAY} 08:00:00,0
2,20,{DAY} 08:00:00,1
3,30,{DAY} 08:00:00,0
4,40,{DAY} 08:00:00,0
""",
    "ICUSTAYS": f"""HADM_ID,ICUSTAY_ID,INTIME
10,101,2150-01-09 10:00:00
10,100,{DAY} 10:00:00
11,110,2151-01-01 10:00:00
20,200,{DAY} 10:00:00
30,300,{DAY} 10:00:00
""",
    "DIAGNOSES_ICD": "HADM_ID,SEQ_NUM,ICD9_CODE\n"
    "10,10,4019\n10,2,0389\n11,1,486\n20,1,4280\n20,,\n",
    "CHARTEVENTS": "SUBJECT_ID,ICUSTAY_ID,ITEMID,CHARTTIME,VALUE,VALUENUM,VALUEUOM,ERROR\n"
    + "".join(f"1,100,211,{DAY} 12:{n:02}:00,80,80,BPM,\n" for n in range(20))
    + f"""1,100,211,{DAY} 09:59:00,20,20,BPM,
1,100,211,2150-01-03 10:01:00,21,21,BPM,
1,100,211,{DAY} 13:00:00,200,200,BPM,1
1,100,211,{DAY} 13:01:00,300,300,BPM,0
1,100,211,{DAY} 13:02:00,2,2,Hz,0
1,100,211,{DAY} 14:00:00,100,100,bpm,0
1,100,220045,{DAY} 14:00:00,120,120,bpm,0
1,100,211,{DAY} 15:00:00,50-60,,bpm,0
1,100,51,{DAY} 15:00:00,120,120,mmHg,0
1,100,678,{DAY} 11:00:00,104,104,?F,
1,100,676,{DAY} 12:00:00,36,36,Deg. C,
1,100,184,{DAY} 11:00:00,2 To pain,2,,
1,100,454,{DAY} 16:00:00,3 Abnorm flexion,3,,
1,100,723,{DAY} 23:00:00,1 No Response,1,,
1,100,999,{DAY} 23:00:00,"a note, on
two lines",,,
2,200,184,{DAY} 11:00:00,1 No Response,1,,
2,200,723,{DAY} 11:00:00,1.0 ET/Trach,1,,
""",
    "OUTPUTEVENTS": f"""SUBJECT_ID,ICUSTAY_ID,CHARTTIME,ITEMID,VALUE,VALUEUOM,ISERROR
1,100,{DAY} 11:00:00,40055,100,ml,
1,100,{DAY} 11:00:00,40069,50,mL,
1,100,{DAY} 12:00:00,227489,500,mL,
1,100,{DAY} 12:00:00,227488,400,mL,
1,100,{DAY} 13:00:00,40055,999,ml,1
""",
    "LABEVENTS": "SUBJECT_ID,HADM_ID,ITEMID,CHARTTIME,VALUE,VALUENUM,VALUEUOM\n"
    + "".join(f"1,10,{item},{DAY} 12:00:00,9,9,u\n" for item in (51006, 51301, 50983, 50882))
    + f"""1,,50971,{DAY} 04:00:00,3.5,3.5,mEq/L
1,,50971,{DAY} 03:59:00,2.5,2.5,mEq/L
1,10,50822,{DAY} 12:00:00,30,30,mmol/L
""",
}


def write_mimic(folder, **changed):
    folder.mkdir(exist_ok=True)
    for name, text in (TABLES | changed).items():
        if text is not None:
            (folder / f"{name}.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def stays(icd, count=600):
    """Heart failure is dangerous and diabetes is not, whichever of their codes is written."""
    random = np.random.default_rng(0)
    heart, sugar = icd.poset.descendants("428"), icd.poset.descendants("250")
    is_heart = random.random(count) < 0.4
    first = np.where(is_heart, random.choice(heart, count), random.choice(sugar, count))
    return pd.DataFrame(
        {
            "dx1": first,
            "dx2": random.choice(["4019", "486", None], count),
            "age": np.where(random.random(count) < 0.1, np.nan, random.integers(20, 90, count)),
            "died": (random.random(count) < np.where(is_heart, 0.9, 0.05)).astype(int),
        }
    )
