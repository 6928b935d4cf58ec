package config

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// scalar reads a single value, with parse. wanted describes a valid value, for the error.
func scalar[T any](target *T, wanted string, parse func(text string) (T, bool)) setting {
	return func(v value) error {
		text, err := v.text()
		if err != nil {
			return err
		}
		parsed, ok := parse(text)
		if !ok {
			return v.fail("must be %s", wanted)
		}
		*target = parsed
		return nil
	}
}

func someText(target *string) setting {
	return scalar(target, "some text", func(text string) (string, bool) { return text, text != "" })
}

func matching(target *string, wanted string, pattern *regexp.Regexp) setting {
	return scalar(target, wanted, func(text string) (string, bool) { return text, pattern.MatchString(text) })
}

func boolean(target *bool) setting {
	return scalar(target, "true or false", func(text string) (bool, bool) {
		yes := strings.EqualFold(text, "true")
		return yes, yes || strings.EqualFold(text, "false")
	})
}

// plainNumber has no sign, as no setting is negative, and no leading zero, which YAML may read as octal.
var plainNumber = regexp.MustCompile(`^((0|[1-9]\d{0,17})(\.\d{1,18})?|\.\d{1,18})([eE][+-]?0?\d)?$`)

func parseNumber(text string) (api.Decimal, bool) {
	if !plainNumber.MatchString(text) {
		return api.Decimal{}, false
	}
	number, err := decimal.NewFromString(text)
	return number, err == nil
}

func number(target *api.Decimal, wanted string, allowed func(api.Decimal) bool) setting {
	return scalar(target, wanted, func(text string) (api.Decimal, bool) {
		parsed, ok := parseNumber(text)
		return parsed, ok && allowed(parsed)
	})
}

func positive(target *api.Decimal) setting {
	return number(target, "a number above 0", api.Decimal.IsPositive)
}

func zeroOrMore(target *api.Decimal) setting {
	return number(target, "a number, 0 or more", func(api.Decimal) bool { return true })
}

func percent(target *api.Decimal) setting {
	return number(target, "a number above 0 and at most 100, with no % sign", func(n api.Decimal) bool {
		return n.IsPositive() && n.LessThanOrEqual(decimal.NewFromInt(100))
	})
}

func whole(target *int, least, most int64) setting {
	return scalar(target, fmt.Sprintf("a whole number from %d to %d", least, most), func(text string) (int, bool) {
		n, ok := parseNumber(text)
		return int(n.IntPart()), ok && n.IsInteger() && n.GreaterThanOrEqual(decimal.NewFromInt(least)) &&
			n.LessThanOrEqual(decimal.NewFromInt(most))
	})
}

// optional reads into a new variable, so that what was inherited is never changed.
func optional[T any](target **T, read func(*T) setting) setting {
	return func(v value) error {
		*target = new(T)
		return read(*target)(v)
	}
}

// orOff lets the word off clear a setting.
func orOff[T any](target *T, read setting) setting {
	return func(v value) error {
		if v.is("off") {
			*target = *new(T)
			return nil
		}
		return read(v)
	}
}

// later keeps a value for reading once the rest of its mapping is known.
func later(target *value) setting {
	return func(v value) error {
		*target = v
		return nil
	}
}
