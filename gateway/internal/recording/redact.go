package recording

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// shortestSecret keeps a value such as "1" from being replaced wherever it occurs. A private field is masked in
// place whatever its length.
const shortestSecret = 4

// Private names the JSON fields in which a service gives an account's number or its holder's details.
type Private struct {
	in     *regexp.Regexp
	fields *regexp.Regexp
}

// Fields are private in the replies to the paths that match a regular expression. "" matches every path.
func Fields(paths string, names ...string) Private {
	return Private{
		in:     regexp.MustCompile(paths),
		fields: regexp.MustCompile(`("(?:` + strings.Join(names, "|") + `)"\s*:\s*)("(?:[^"\\]|\\.)*"|\d+)`),
	}
}

// mask replaces the fields' values, and returns them. It works on the text, so that a reply which is not quite JSON
// is masked too, and is otherwise kept as the service sent it.
func (p Private) mask(path, reply string) (masked string, values []string) {
	if !p.in.MatchString(path) {
		return reply, nil
	}
	masked = p.fields.ReplaceAllStringFunc(reply, func(field string) string {
		parts := p.fields.FindStringSubmatch(field)
		name, written := parts[1], parts[2]
		if !strings.HasPrefix(written, `"`) {
			values = append(values, written)
			return name + standIn(written)
		}
		value := written[1 : len(written)-1]
		values = append(values, value)
		if json.Unmarshal([]byte(written), &value) == nil {
			values = append(values, value)
		}
		return name + quoted(standIn(value))
	})
	return masked, values
}

// standInSeed is never saved, so a short number cannot be found by trying each one against its stand-in.
var standInSeed = maphash.MakeSeed()

// standIn has the form of the secret, so that a driver still accepts it: other digits for its digits, x for its
// letters, and its punctuation. A secret always has the same one. The number 0 means "none", and stays.
func standIn(secret string) string {
	if secret == "0" {
		return secret
	}
	var result strings.Builder
	for i, character := range secret {
		switch {
		case unicode.IsDigit(character):
			result.WriteByte('1' + byte(maphash.String(standInSeed, fmt.Sprint(i, secret))%9))
		case unicode.IsLetter(character):
			result.WriteByte('x')
		default:
			result.WriteRune(character)
		}
	}
	return result.String()
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text) // a string always encodes
	return string(encoded)
}

// A service's messages may quote the user's mail address or network address.
var (
	mailAddress = regexp.MustCompile(`[\w.+-]+@[\w-]+(\.[\w-]+)+`)
	ipv4Address = regexp.MustCompile(`\b\d{1,3}(\.\d{1,3}){3}\b`)
	ipv6Address = regexp.MustCompile(`(?i)\b[23][0-9a-f]{3}(:[0-9a-f]{0,4}){3,7}`)
)

// redactor returns a function that replaces the secrets, as they are and as a URL or JSON would spell them.
func redactor(secrets map[string]bool) func(text string) string {
	longestFirst := slices.SortedFunc(maps.Keys(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	spellings := []func(string) string{
		func(text string) string { return text },
		url.QueryEscape,
		url.PathEscape,
		func(text string) string { return strings.Trim(quoted(text), `"`) },
		func(text string) string { return strings.ReplaceAll(text, "/", `\/`) },
	}
	var pairs []string
	for _, secret := range longestFirst {
		if len(secret) < shortestSecret {
			continue
		}
		for _, spell := range spellings {
			pairs = append(pairs, spell(secret), spell(standIn(secret)))
		}
	}
	replacer := strings.NewReplacer(pairs...)
	return func(text string) string {
		text = mailAddress.ReplaceAllString(replacer.Replace(text), "user@example.com")
		text = ipv4Address.ReplaceAllString(text, "192.0.2.1")
		return ipv6Address.ReplaceAllString(text, "2001:db8::1")
	}
}
