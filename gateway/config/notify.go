package config

import (
	"slices"

	"github.com/tickside/tickside/gateway/internal/notify"
)

func (c *Config) readNotify(v value) error {
	if v.empty() {
		return nil
	}
	return v.eachItem(c.readReceiver)
}

func (c *Config) readReceiver(v value) error {
	var written notify.Settings
	if err := (&Service[any]{Settings: &written}).settings().read(v); err != nil {
		return err
	}
	receiver, err := notify.NewReceiver(written)
	if err != nil {
		return v.fail("%s", err)
	}
	twin := slices.IndexFunc(c.Notify, func(other *notify.Receiver) bool { return other.ID == receiver.ID })
	if twin >= 0 {
		return v.fail("has the same address as notify[%d]; list all its types there", twin)
	}
	c.Notify = append(c.Notify, receiver)
	return nil
}
