"""Put translations in the form that Multi30k's papers score: lowercased, normalised and Moses-tokenised.

python -m tools.moses_form de < translations.de > translations.lc.norm.tok.de
"""

import argparse
import sys

from sacremoses import MosesPunctNormalizer, MosesTokenizer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("language", help="a code such as de or fr")
    language = parser.parse_args().language
    normaliser, tokeniser = MosesPunctNormalizer(language), MosesTokenizer(language)
    for line in sys.stdin:
        print(tokeniser.tokenize(normaliser.normalize(line.lower()), return_str=True))


if __name__ == "__main__":
    main()
