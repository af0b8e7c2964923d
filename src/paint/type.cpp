#include "paint/type.hpp"

#include <pango/pangocairo.h>

#include <algorithm>

namespace jobcard::paint {
namespace {

using Description = std::unique_ptr<PangoFontDescription, decltype(&pango_font_description_free)>;

Description describe(const Style& style) {
  Description font(pango_font_description_new(), pango_font_description_free);
  pango_font_description_set_family_static(
      font.get(), style.face == Face::code ? "DejaVu Sans Mono,monospace" : "DejaVu Sans,sans-serif");
  pango_font_description_set_weight(font.get(),
                                    style.face == Face::bold ? PANGO_WEIGHT_BOLD : PANGO_WEIGHT_NORMAL);
  pango_font_description_set_absolute_size(font.get(), style.size * PANGO_SCALE);
  return font;
}

/// Without hinting, text takes the same room in every format.
PangoContext* unhinted_context() {
  PangoContext* const context = pango_font_map_create_context(pango_cairo_font_map_get_default());
  cairo_font_options_t* const options = cairo_font_options_create();
  cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
  cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  pango_cairo_context_set_font_options(context, options);
  cairo_font_options_destroy(options);
  pango_context_set_round_glyph_positions(context, FALSE);
  return context;
}

}  // namespace

Type::Type()
    : context_(unhinted_context(), g_object_unref),
      layout_(pango_layout_new(context_.get()), g_object_unref) {
  // A name in Arabic or Hebrew must not turn the line around it.
  pango_layout_set_auto_dir(layout_.get(), FALSE);
  pango_layout_set_wrap(layout_.get(), PANGO_WRAP_WORD_CHAR);
  // What is copied from a page must be what was written.
  PangoAttrList* const attributes = pango_attr_list_new();
  pango_attr_list_insert(attributes, pango_attr_insert_hyphens_new(FALSE));
  pango_attr_list_insert(attributes, pango_attr_font_features_new("liga=0"));
  pango_layout_set_attributes(layout_.get(), attributes);
  pango_attr_list_unref(attributes);
}

Failure Type::failure() const {
  PangoFont* const font = pango_context_load_font(context_.get(), describe(body_style).get());
  if (font == nullptr)
    return Error{"cannot draw text", "this machine has no font",
                 "Put one, such as DejaVu Sans, in ~/.local/share/fonts."};
  g_object_unref(font);
  return std::nullopt;
}

PangoLayout* Type::set(std::string_view text, const Style& style, double room, int lines) {
  PangoLayout* const layout = layout_.get();
  pango_layout_set_font_description(layout, describe(style).get());
  pango_layout_set_width(layout, pango_units_from_double(std::max(room, 1.0)));
  pango_layout_set_height(layout, -lines);
  pango_layout_set_spacing(layout, pango_units_from_double(style.size / 5));
  // Names of nodes and threads differ at their ends.
  pango_layout_set_ellipsize(layout, lines == 1 ? PANGO_ELLIPSIZE_MIDDLE : PANGO_ELLIPSIZE_END);
  pango_layout_set_text(layout, text.empty() ? "" : text.data(), static_cast<int>(text.size()));
  return layout;
}

double Type::width(std::string_view text, const Style& style) {
  int units = 0;
  pango_layout_get_size(set(text, style, 1e5, 1), &units, nullptr);
  return pango_units_to_double(units);
}

double Type::height(std::string_view text, const Style& style, double room, int lines) {
  int units = 0;
  pango_layout_get_size(set(text, style, room, lines), nullptr, &units);
  return pango_units_to_double(units);
}

}  // namespace jobcard::paint
