import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
from hypothesis import strategies as st

from tests.fuzzing import damaged

THESAURUS = """
:ill a skos:Concept ; skos:prefLabel "Diseases" .
:heart skos:broader :ill ; skos:prefLabel "Heart Diseases" .
:hf skos:broader :heart ; skos:prefLabel "Failure, Heart" ; skos:altLabel "Cardiac Failure" .
:mi skos:broader :heart ; skos:prefLabel "Myocardial Infarction" .
:angina skos:broader :heart ; skos:prefLabel "Angina Pectoris" .
:lung skos:broader :ill ; skos:prefLabel "Lung Diseases" .
:asthma skos:broader :lung ; skos:prefLabel "Asthma" .
:copd skos:broader :lung ; skos:prefLabel "Chronic Obstructive Lung Disease" ;
  skos:altLabel "COLD" .
:cold skos:broader :lung ; skos:prefLabel "Common Cold" ; skos:altLabel "Coryza" .
:rhinitis skos:broader :ill ; skos:prefLabel "Rhinitis" ; skos:altLabel "Coryza" .
:aids skos:broader :ill ; skos:prefLabel "Acquired Immunodeficiency Syndrome" ;
  skos:altLabel "AIDS" .
:all skos:broader :ill ; skos:prefLabel "Acute Leukemia" ; skos:altLabel "ALL" .
:sjogren skos:broader :ill ; skos:prefLabel "Sjögren's Syndrome" .
:stenosis skos:broader :ill ; skos:prefLabel "Stenosis" .
:hepa skos:broader :ill ; skos:prefLabel "Hepatitis A" .
:organ a skos:Concept ; skos:prefLabel "Heart" .
:rate a skos:Concept ; skos:prefLabel "Heart Rate" .
:artery a skos:Concept ; skos:prefLabel "Arteries" .
:xray a skos:Concept ; skos:prefLabel "X-Ray" .
:ache a skos:Concept ; skos:prefLabel "Acetylcholinesterase" ; skos:altLabel "AChE" .
:thesis a skos:Concept ; skos:prefLabel "Theses" ; skos:altLabel "Wills" .
:at10 a skos:Concept ; skos:prefLabel "AT 10" .
:diol a skos:Concept ; skos:prefLabel "1,2-Diol" .
"""


def documents(count=300):
    """Each is about the heart or about the lungs. None mentions angina."""
    random = np.random.default_rng(0)
    topics = [
        ["heart failure", "myocardial infarction", "heart rate", "arteries"],
        ["asthma", "common cold", "rhinitis", "lung disease"],
    ]
    return [" then ".join(random.choice(topics[n % 2], 12)) for n in range(count)]


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


PACKERS = [
    lambda data: gzip.compress(data, mtime=0),
    lambda data: bz2.compress(data, 1),
    lambda data: lzma.compress(data, preset=0),
    lambda data: zipped({"file": data}),
]


def files(*samples):
    """Damaged samples: plain, compressed after the damage, or compressed before it."""
    samples = [sample.encode() if isinstance(sample, str) else sample for sample in samples]
    packed = st.builds(lambda pack, data: pack(data), st.sampled_from(PACKERS), damaged(*samples))
    broken = damaged(*(pack(sample) for pack in PACKERS for sample in samples))
    return st.one_of(damaged(*samples), damaged(*samples), packed, broken)


def written(path, content):
    path.unlink(missing_ok=True)  # Some file systems wait for the disk when a file is overwritten.
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
