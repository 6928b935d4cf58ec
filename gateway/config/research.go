package config

import (
	"regexp"
	"slices"

	"github.com/tickside/tickside/gateway/internal/research"
	"github.com/tickside/tickside/gateway/internal/research/sec"
)

// Research holds the sources of news, filings and posts. Each is off unless it is here.
type Research struct {
	News, Social []research.Settings
	SEC          *sec.Settings
}

func (r *Research) read(v value) error {
	readSEC := func(v value) error {
		r.SEC = &sec.Settings{}
		if v.empty() {
			return nil // opening it says what it needs
		}
		return (&Service[any]{Settings: r.SEC}).settings().read(v)
	}
	return settings{"news": sources(&r.News), "social": sources(&r.Social), "sec": readSEC}.read(v)
}

var sourceName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{0,23}$`)

// sources reads a list in which each is a name alone, or a mapping with a name and settings.
func sources(list *[]research.Settings) setting {
	readSource := func(v value) error {
		var source research.Settings
		known := (&Service[any]{Settings: &source}).settings()
		known["name"] = matching(&source.Name, "a name of up to 24 lowercase letters, digits, dots and "+
			"dashes", sourceName)
		read := known["name"]
		if v.isMapping() {
			read = known.read
		}
		switch err := read(v); {
		case err != nil:
			return err
		case source.Name == "":
			return v.fail("needs a name")
		case slices.ContainsFunc(*list, func(other research.Settings) bool { return other.Name == source.Name }):
			return v.fail("has the name of an earlier source")
		case len(*list) == research.MaxSources:
			return v.fail("exceeds the limit of %d sources in a list", research.MaxSources)
		}
		*list = append(*list, source)
		return nil
	}
	return func(v value) error {
		if v.empty() {
			return nil
		}
		return v.eachItem(readSource)
	}
}
