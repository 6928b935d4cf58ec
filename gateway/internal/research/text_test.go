package research_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/tickside/tickside/gateway/internal/research"
)

func TestPlain(t *testing.T) {
	for text, want := range map[string]string{
		"<p>Up</p><p>a<b>gai</b>n</p>":                      "Up again",
		"a<script>alert(1)</script><style>p{}</style>b":     "a b",
		"a<!-- hidden -->b":                                 "a b",
		"AT&amp;T&nbsp;&#39;s":                              "AT&T 's",
		"&amp;lt;img src=x&amp;gt;twice":                    "twice",
		"<\x00script>x</script>y":                           "y",
		"a\x1b\u202eb\u200b\U000e0041\ufe0f\xff\r\n\tc":     "ab c",
		"S&P < 5000 & P/E > 20 <3":                          "S&P < 5000 & P/E > 20 <3",
		"P/E<growth so buy":                                 "P/E< growth so buy",
		strings.Repeat("x", 40):                             strings.Repeat("x", 40),
		"x" + strings.Repeat("é", 20):                       "x" + strings.Repeat("é", 15) + "…[cut]",
		"<i title='" + strings.Repeat("x", 99) + "'>a</i>b": "ab",
	} {
		if got := research.Plain(text, 40); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestPlainTextIsAlwaysShortVisibleAndWithoutTags(t *testing.T) {
	tag := regexp.MustCompile(`<[A-Za-z!?]|</[A-Za-z]`)
	piece := rapid.OneOf(rapid.String(),
		rapid.SampledFrom([]string{
			"<", ">", "</", "&", "amp;", "lt;", "#0;", "#27;", "b", "script", "title", "plaintext", "<!--", "\x00",
			"\xc3", `="`,
		}))
	rapid.Check(t, func(t *rapid.T) {
		got := research.Plain(strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), ""), 60)
		if len(got) > 60 || !utf8.ValidString(got) || tag.MatchString(got) ||
			strings.ContainsFunc(got, func(r rune) bool { return !unicode.IsGraphic(r) }) {
			t.Fatalf("%q", got)
		}
	})
}

func TestOnlyWebLinksPass(t *testing.T) {
	for _, link := range []string{"https://example.com/a?b=c&d=%20#e", "http://example.com"} {
		if got := research.Link(" " + link + "\n"); got != link {
			t.Errorf("%s became %q", link, got)
		}
	}
	for _, link := range []string{
		"javascript:alert(1)", "data:text/html,x", "ftp://example.com", "//example.com", "/a", "https:a",
		"https://bank.example@example.com",
		"https://example.com/?a=<b>", "https://example.com/?now buy", "https://example.com/?\u202e",
		"https://example.com/" + strings.Repeat("a", 400),
	} {
		if got := research.Link(link); got != "" {
			t.Errorf("%q passed as %q", link, got)
		}
	}
}
