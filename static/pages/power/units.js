// units.js - the units of power, energy, temperature and clock rate.

/** @import { Unit } from '../../widgets/format.js' */
import { count, units } from '../../widgets/format.js';

/** @param {string} symbol @returns {Unit} */
const plainUnit = (symbol) => ({
  short: (value) => `${count(Number(value.toFixed(Math.abs(value) < 100 ? 1 : 0)))} ${symbol}`,
  exact: (value) => `${count(value)} ${symbol}`,
});

/** @param {string} symbol @returns {Unit} */
const prefixedUnit = (symbol) => ({
  short: (value) => {
    const isSmall = value !== 0 && Math.abs(value) < 1;
    const [number, prefix = ''] = units.number.short(isSmall ? value * 1000 : value).split(' ');
    return `${number} ${isSmall && !prefix ? 'm' : isSmall ? '' : prefix}${symbol}`;
  },
  exact: plainUnit(symbol).exact,
});

export const watts = prefixedUnit('W');

export const joules = prefixedUnit('J');

export const celsius = plainUnit('°C');

export const megahertz = plainUnit('MHz');
