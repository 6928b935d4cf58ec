package research

import (
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// CutMark ends text that was cut.
const CutMark = "…[cut]"

const (
	// maxEscapeLayers is how many times over markup may have been escaped.
	maxEscapeLayers = 4
	longestLink     = 400
)

// Plain makes outside text one line of at most limit bytes, with no markup and nothing invisible.
func Plain(text string, limit int) string {
	text = visible(text)
	for layer := 0; strings.ContainsAny(text, "<&"); layer++ {
		if layer == maxEscapeLayers {
			text = visible(strings.ReplaceAll(text, "<", " "))
			break
		}
		stripped := visible(withoutMarkup(text))
		if stripped == text {
			break
		}
		text = stripped
	}
	return cut(text, limit)
}

func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(CutMark)], "") + CutMark
}

// visible drops control, format and selector characters, in which words can be hidden from a person.
func visible(text string) string {
	kept := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) ||
			unicode.IsGraphic(r) && r != unicode.ReplacementChar && !unicode.Is(unicode.Variation_Selector, r) {
			return r
		}
		return -1
	}, text)
	return strings.Join(strings.Fields(kept), " ")
}

func withoutMarkup(text string) string {
	var plain strings.Builder
	tokens, inCode := html.NewTokenizer(strings.NewReader(text)), false
	for {
		kind := tokens.Next()
		switch kind {
		case html.ErrorToken: // the end; what is left, as in "P/E<growth", only looked like a tag
			return plain.String() + strings.ReplaceAll(string(tokens.Raw()), "<", "< ")
		case html.TextToken:
			if !inCode {
				plain.Write(tokens.Text())
			}
		default:
			name, _ := tokens.TagName()
			tag := atom.Lookup(name)
			inCode = kind == html.StartTagToken && (tag == atom.Script || tag == atom.Style)
			if !inline[tag] {
				plain.WriteByte(' ')
			}
		}
	}
}

// inline tags do not separate words.
var inline = map[atom.Atom]bool{
	atom.A: true, atom.B: true, atom.I: true, atom.Em: true, atom.Strong: true, atom.Span: true,
}

// Link returns an http or https address, or "" for anything else. A long one is dropped, as a cut one leads nowhere.
func Link(text string) string {
	link, err := url.Parse(strings.TrimSpace(text))
	if err != nil || link.Scheme != "http" && link.Scheme != "https" || link.Hostname() == "" || link.User != nil {
		return ""
	}
	text = link.String()
	if len(text) > longestLink || strings.ContainsFunc(text, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`<>"`, r)
	}) {
		return ""
	}
	return text
}
