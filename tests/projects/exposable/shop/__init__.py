from shop.orders import Basket, Parcel, Speed, days, fee, label, normalised, tidy

__all__ = ["Basket", "Parcel", "Speed", "days", "fee", "label", "normalised", "tidy"]
