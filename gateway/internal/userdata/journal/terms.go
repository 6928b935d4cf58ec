package journal

import (
	"encoding/hex"
	"slices"
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"
)

// unspaced scripts put no space between words, or join particles to them.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer,
	unicode.Myanmar,
}

// fold drops case, accents and the variants of a character.
func fold(text string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if isAccent := 0x300 <= r && r <= 0x36f; isAccent || unicode.Is(unicode.Variation_Selector, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text)))
}

// termsOf splits text into English stems, single emoji, and each character and pair of
// characters of an unspaced script.
// Stored indexes hold these terms, so changing them needs a migration.
func termsOf(text string) (terms []string) {
	var word []rune
	var previous string // the character before, if it is of an unspaced script
	for _, r := range fold(text) + " " {
		isUnspaced := r > unicode.MaxASCII && unicode.In(r, unspaced...)
		if !isUnspaced && unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) {
			word, previous = append(word, r), ""
			continue
		}
		if len(word) > 0 {
			terms, word = append(terms, english.Stem(string(word), true)), word[:0]
		}
		if isUnspaced || unicode.Is(unicode.So, r) {
			terms = append(terms, string(r))
		}
		if isUnspaced && previous != "" {
			terms = append(terms, previous+string(r))
		}
		previous = ""
		if isUnspaced {
			previous = string(r)
		}
	}
	return terms
}

func distinct(terms []string) []string { return slices.Compact(slices.Sorted(slices.Values(terms))) }

func symbolKey(symbol string) string { return strings.ToUpper(strings.TrimSpace(symbol)) }

// symbolTerm stands for exactly one symbol. No text gives it, as § is punctuation.
func symbolTerm(symbol string) string { return "§" + hex.EncodeToString([]byte(symbolKey(symbol))) }
