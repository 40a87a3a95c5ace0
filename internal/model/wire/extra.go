package wire

import (
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// AddFields returns the JSON object body with the fields of extra, which win. Two
// objects of one name are merged, unless the new one has a type: its other fields
// depend on that.
func AddFields(body, extra []byte) ([]byte, error) {
	var err error
	gjson.ParseBytes(extra).ForEach(func(key, value gjson.Result) bool {
		path := gjson.Escape(key.Str)
		raw := []byte(value.Raw)
		if own := gjson.GetBytes(body, path); own.IsObject() && value.IsObject() && !value.Get("type").Exists() {
			raw, err = AddFields([]byte(own.Raw), raw)
		}
		if err == nil {
			// The colon makes a key of digits a name, not an index.
			body, err = sjson.SetRawBytes(body, ":"+path, raw)
		}
		return err == nil
	})
	return body, err
}
